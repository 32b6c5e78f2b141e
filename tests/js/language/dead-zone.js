// Checks are left out only where the binding is sure to be initialized.
function attempt(f) {
  try { print(f()); } catch (error) { print(error.name); }
}
attempt(() => { x; let x; });
attempt(() => { let x = x + 1; });
attempt(() => { x = 1; const x = 2; });
attempt(() => { const x = 1; x = 2; });
attempt(() => { typeof x; class x {} });
attempt(() => { const early = hoisted(); const x = 1; function hoisted() { return x; } });
attempt(() => { const read = () => x; const x = 1; return read(); });
attempt(() => { for (let i = 0; i < 2; i++) { if (i) x; let x = i; } });
attempt(() => { for (const x of [x]); });
attempt(() => { for (const n of [0, 1]) switch (n) { case 0: let x = 1; break; case 1: return x; } });
attempt(() => { switch (0) { case 0: let x = 1; case 1: return x; } });
attempt(() => { switch (1) { case 0: let x = 1; case 1: return (() => x)(); } });
attempt(() => ((a = b, b) => a)());
attempt(() => ((a = () => b, b = 2) => a())());
attempt(() => { const [a, b = a] = [3]; return b; });
attempt(() => { class A { [A.name]() {} } });
attempt(() => new (class extends Object { constructor() { if (!new.target) super(); this; } })());
attempt(() => { for (var i = 0; i < 2; i++) { let fresh; if (i) return fresh; fresh = 1; } });
attempt(() => { if (attempt.never) var unset = 1; return unset; });
