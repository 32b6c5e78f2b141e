function inner(target) {
  Error.captureStackTrace(target, inner);
}
function outer(target) {
  inner(target);
  return target;
}
Error.stackTraceLimit = 1;
console.log(outer({ name: "Custom", message: "text" }).stack.replace(/ \(.*/, ""));
Error.prepareStackTrace = (error, sites) => sites.map((site) => `${site.getFunctionName()}:${site.getLineNumber()}`);
console.log(outer({}).stack.join());
console.log((function maker() { return new RangeError("x").stack; })().join());

// The first line is made when the stack is first read.
delete Error.prepareStackTrace;
class Renamed extends Error {
  name = "Renamed";
}
function OldStyle(message) {
  Error.captureStackTrace(this, OldStyle);
  this.message = message;
}
const old = new OldStyle("late");
console.log(new Renamed("text").stack.split("\n")[0], old.stack.split("\n")[0], Reflect.ownKeys(old).join());
