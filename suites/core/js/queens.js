// Recursion and small integers: counts the ways to place queens that do not attack each other.

function place(full, columns, rising, falling) {
  if (columns === full) return 1;
  let count = 0;
  let open = full & ~(columns | rising | falling);
  while (open !== 0) {
    const square = open & -open;
    open ^= square;
    count += place(full, columns | square, (rising | square) << 1, (falling | square) >> 1);
  }
  return count;
}

function run() {
  let result = 0;
  for (let size = 4; size <= 11; size++) result += place((1 << size) - 1, 0, 0, 0);
  if (result !== 3904) throw new Error(`queens: wrong result ${result}`);
  return result;
}
