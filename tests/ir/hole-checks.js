// A hole is no int32, so one guard does for both.
function f(list, i) { return list[i] & 1; }
for (let i = 0; i < 50; i++) f([1, 2], i & 1);
