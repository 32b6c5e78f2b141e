/(\d+)-(x)?/.test("ab 12- cd");
/(no)(match)/.test("ab");
console.log(JSON.stringify([RegExp.$1, RegExp.$2, RegExp.lastMatch, RegExp.leftContext, RegExp.rightContext, RegExp.input]));

// A replacement function may search, and may recompile the pattern that called it.
const re = /\w(\d)/g;
console.log("a1 b2 c3".replace(re, (all, digit) => (re.compile("z"), all.replace(/\d/, digit * 2))), re.source);
