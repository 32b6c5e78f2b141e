// A change to the prototype is seen by code that had been taking the fast paths.
const run = () => "a-b-c".replace(/-/g, "+") + /b/.test("abc");
for (let i = 0; i < 300; i++) run();
const { exec } = RegExp.prototype;
RegExp.prototype.exec = () => null;
console.log(run());
RegExp.prototype.exec = exec;
console.log(run());
Object.defineProperty(RegExp.prototype, "flags", { value: "" });
console.log(run());
