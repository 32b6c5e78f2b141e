// Errors name what the source names.
function message(f) {
  try { f(); } catch (error) { print(error.message); }
}
message(() => { const local = 1; local(); });
message(() => { const a = { b: {} }; a.b.c(1, 2, 3); });
message(() => { const a = { B: () => {} }; new a.B(); });
message(() => { early; let early; });
message(() => { class A {} A(); });

function Shape() {}
Shape.prototype.area = function () { return new Error().stack; };
print(new Shape().area().includes("Shape.area"), JSON.stringify(Shape.prototype.area.name));
