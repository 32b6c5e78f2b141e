// Errors that the engine throws go through `Error.prepareStackTrace` too, once each.
let calls = 0;
Error.prepareStackTrace = (error, sites) => `${error.name} in ${sites[0].getFunctionName()} #${++calls}`;
function reads(object) { return object.name; }
function caught(run) { try { run(); } catch (error) { return error; } }
for (let i = 0; i < 5000; i++) reads({ name: i });
const error = caught(() => reads(null));
print(error.stack, error.stack, Object.keys(error).length);
print(caught(function names() { missing; }).stack);
const replaced = caught(() => reads());
replaced.stack = "mine";
print(replaced.stack);
const late = caught(() => reads());
Error.prepareStackTrace = undefined;
print(late.stack.startsWith("TypeError"), caught(() => reads()).stack.startsWith("TypeError"));
