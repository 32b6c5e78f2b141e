const cells = new Int32Array(new SharedArrayBuffer(8));
print(Atomics.wait(cells, 0, 1), Atomics.wait(cells, 0, 0, 1), Atomics.waitAsync(cells, 0, 0, 0).value);
Atomics.waitAsync(cells, 0, 0).value.then(outcome => print("first", outcome));
Atomics.waitAsync(cells, 0, 0, 500).value.then(outcome => print("second", outcome));
print(Atomics.notify(cells, 1), Atomics.notify(cells, 0, 1));
// Nothing could end this one, so it does not keep the program running.
Atomics.waitAsync(cells, 1, 0);
