// What a generated program calls. The tests give it native functions that do the same, which no tier spends time on.
var armed = null, hooksLeft = 0;
var note = (value) => console.log(value);
// Calls a function `count` times. Each column has the values of one argument, which are taken in turn.
var repeat = (count, call, ...columns) => {
  for (let turn = 0; turn < count; turn++) {
    const at = (index) => columns[index][turn % columns[index].length];
    try {
      note(Reflect.apply(call, undefined, Array.from({ length: columns.length }, (_, index) => at(index))));
    } catch (error) {
      note(error);
    }
  }
};
// Has a later call of `hook` make a change, while its callers are on the stack.
var arm = (count, change) => void ((hooksLeft = count), (armed = change));
var hook = (value) => {
  if (hooksLeft > 0 && --hooksLeft == 0) armed();
  return value;
};

