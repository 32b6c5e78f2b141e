// Shrinking by a few indices and by many deletes the same elements, and stops at one that cannot be deleted.
const far = 1e9;
for (const target of [far + 2, 3]) {
  const array = [0, 1, 2, 3];
  for (let index = 0; index < 10; index += 2) array[far + index] = index;
  Object.defineProperty(array, far + 4, { configurable: false });
  array.length = target;
  print(array.length - far, Object.keys(array).map(index => index % far).join());
}
const stack = [];
stack[far] = 0;
for (let count = 1; count < 200; count++) stack.push(count);
let sum = 0;
while (stack.length > far) sum += stack.pop();
print(sum, Object.keys(stack).length);
