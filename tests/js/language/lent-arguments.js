// `arguments` stays tied to the parameters when `apply` or `slice` is the program's own.
const writer = { apply(_, list) { list[0] = "written"; } };
function applies(target, first) { target.apply(null, arguments); return typeof target + " " + first; }
function viaApply(first, target) { target.apply(null, arguments); return first + " " + arguments[0]; }
function viaSlice(first, slice) { slice.call(arguments); return first; }
function viaArrow(first, target) { (() => target.apply(null, arguments))(); return first; }
function* viaGenerator(first, target) { yield first; target.apply(null, arguments); yield first; }
function viaSpread(first) { (function () { this[0] = "written"; }).apply(...[], arguments); return first; }
function later(first) {
  let kept;
  ({ apply(_, list) { kept = list; } }).apply(null, arguments);
  ({ apply(_, list) { print(list === kept); } }).apply(null, arguments);
  return [kept, () => first];
}
function strict(first, target) { "use strict"; target.apply(null, arguments); return first; }

for (let i = 0; i < 5000; i++) {
  viaApply(i, Math.abs);
  viaSlice(i, Array.prototype.slice);
}
print(applies(writer, 1), viaApply(1, writer), viaApply(1, Math.abs));
print(viaSlice(1, function () { this[0] = "written"; }), viaSlice(1, Array.prototype.slice));
print(viaArrow(1, writer), ...viaGenerator(1, writer), viaSpread(1), strict(1, writer));
const [kept, read] = later(1);
kept[0] = "later";
print(read());

// Every way of calling one of its properties passes it as `this`.
function viaOptionalCall(first) { arguments[1]?.(); return first; }
function viaTag(first) { arguments[1]``; return first; }
function viaLength(first) { arguments.length = arguments[1]; arguments.length(); return first; }
print(...[viaOptionalCall, viaTag, viaLength].map(caller => caller(1, function () { this[0] = "written"; })));
