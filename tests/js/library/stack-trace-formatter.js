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
