// Gives text to one of the library's parsers, and says whether it was accepted. Throws if a check of the result fails.
(function (name, text) {
  function agree(a, b) {
    if (!Object.is(a, b)) throw new Error(`${name}: ${a} is not ${b}`);
    return true;
  }
  function attempt(parse) {
    try {
      return parse(text);
    } catch (error) {
      if (!/^(Syntax|Range|Type|URI|InvalidCharacter)Error$/.test(error.name)) throw error;
    }
  }
  const anyOf = (...parsers) => parsers.map(attempt).some((result) => result !== undefined);
  const checks = {
    regexp() {
      const slash = text.lastIndexOf("/");
      const pattern = attempt(() => new RegExp(text.slice(0, slash), text.slice(slash + 1)));
      if (!pattern) return false;
      const subjects = ["", "aab c1_\nAB", "abcabc", "ſK€😀a\ud800", text.slice(0, 10)];
      const search = (subject) => ((pattern.lastIndex = 0), JSON.stringify(attempt(() => pattern.exec(subject))));
      // The first searches are interpreted, and the later ones run compiled code.
      const first = subjects.map(search).join();
      for (let round = 0; round < 3; round++) agree(subjects.map(search).join(), first);
      return agree(new RegExp(pattern.source, pattern.flags).source, pattern.source);
    },
    json() {
      const written = attempt(() => JSON.stringify(JSON.parse(text)));
      const revived = attempt(() => JSON.stringify(JSON.parse(text, (_, value) => value)));
      attempt(JSON.rawJSON);
      return written !== undefined && agree(JSON.stringify(JSON.parse(written)), written) && agree(revived ?? written, written);
    },
    date() {
      const time = Date.parse(text);
      return !isNaN(time) && agree(Date.parse(new Date(time).toISOString()), time);
    },
    number() {
      const [number, big] = [Number(text), attempt(BigInt)];
      for (const radix of [0, 2, 10, 16, 36]) parseInt(text, radix);
      if (big !== undefined) agree(Number(big) + 0, number + 0);
      return agree(Number(String(parseFloat(text))), parseFloat(text) + 0) && !isNaN(number);
    },
    uri() {
      agree(unescape(escape(text)), text);
      unescape(text);
      return agree(decodeURIComponent(encodeURIComponent(text)), text) && anyOf(decodeURI, decodeURIComponent);
    },
    url: () => String(new URLSearchParams(text)).length >= 0 && anyOf(() => String(new URL(text).searchParams)),
    base64() {
      for (const encoding of ["base64", "hex", "utf16le"]) Buffer.from(text, encoding).toString(encoding);
      const handling = ["loose", "strict", "stop-before-partial"].map((lastChunkHandling) => ({ lastChunkHandling }));
      for (const options of handling) attempt(() => new Uint8Array(4).setFromBase64(text, options));
      return anyOf(atob, Uint8Array.fromHex, ...handling.map((options) => () => Uint8Array.fromBase64(text, options)));
    },
    replacement: () => anyOf(() => "abc".replace(/(?<name>a)(x)?(b)/g, text), () => "abc".replaceAll("b", text)),
    format: () => anyOf(() => require("util").format(text, 1.5, "two", { three: 3n }, Symbol())),
    function() {
      const [parameters, body = ""] = text.split("=>");
      return anyOf(() => Function(parameters, body), () => (async function* () {}).constructor(parameters, body));
    },
  };
  return checks[name]();
});
