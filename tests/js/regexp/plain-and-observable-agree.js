// An extra property takes a regular expression off the fast paths. Both forms must give the same results.
const patterns = [/a*/g, /(?<x>b)|(c)/g, /\s*/y, /(,)/, /(?:)/gu, /b/gy, /(?<=a)(?<x>.)/dg];
const subjects = ["", "bbaac, d", "a😀b,Ω", "x".repeat(300) + "ab," + "y".repeat(300)];
const uses = [
  (re, s) => [re.test(s), re.exec(s)?.indices],
  (re, s) => s.match(re),
  (re, s) => s.search(re),
  (re, s) => [s.split(re), s.split(re, 2)],
  (re, s) => s.replace(re, "[$1$<x>$$$2$&]"),
  (re, s) => s.replace(re, (...args) => args.length + ":" + args[1]),
  (re, s) => re.global && [...s.matchAll(re)].map((match) => [match.index, match.groups]),
];
let compared = 0;
for (const pattern of patterns) {
  for (const subject of subjects) {
    for (const use of uses) {
      const [plain, observable] = [{}, { extra: 1 }].map((properties) => {
        const re = Object.assign(new RegExp(pattern), { lastIndex: 1 }, properties);
        return JSON.stringify([use(re, subject), re.lastIndex]);
      });
      if (plain !== observable) console.log(String(pattern), subject, plain, observable);
      compared++;
    }
  }
}
console.log(compared);
