// Built-ins become arithmetic and loads.
function f(text, i) { return Math.min(text.charCodeAt(i), 100); }
for (let i = 0; i < 50; i++) f("abcd", i & 3);
