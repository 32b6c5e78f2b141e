// These units hold the bytes of "A" and "B" at odd offsets.
const wide = "\u4100\u4200\u0100 AB";
console.log(wide.indexOf("A"), wide.slice(0, 3).lastIndexOf("B"), wide.indexOf("AB"), "AB".indexOf("Ω"));
console.log("a".repeat(40).concat("ab").indexOf("aab"), "aaa".replaceAll("aa", "Ω"), "ab".replaceAll("", "-"));
console.log("ΟΔΟΣ Σ".toLowerCase(), "ÿßµ".toUpperCase(), JSON.stringify("É\ud800É".toLowerCase()));
console.log(JSON.stringify("e\u0301\ud800e\u0301".normalize()), "Ω".padStart(6, "ab"), "aΩ".repeat(3));
console.log(["b", "A", "é", "a", "z", "B"].sort((a, b) => a.localeCompare(b)).join(""));
const needle = "ab".repeat(20) + "c";
const hay = "Ωabab" + needle + "ab" + needle + "ab";
console.log(hay.indexOf(needle), hay.lastIndexOf(needle), hay.split(needle).join(), hay.indexOf(needle + "c"));
console.log("\u4100".repeat(400000).indexOf("A".repeat(40000)), "abcab".lastIndexOf("ab", 2), "ab".lastIndexOf(""));
const long = "x".repeat(400);
console.log((long + "Ω" + long).replace("Ω", "$&$&") === long + "ΩΩ" + long, (long + "!").replace(/x/, "").length);
try {
  long.repeat(2 ** 30);
} catch (error) {
  console.log(error.name);
}
