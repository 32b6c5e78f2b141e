// A loop over an array makes no iterator, yet must close one if array iterators gain a `return` while it runs.
const iterators = Object.getPrototypeOf([].values());
const add = () => {
  iterators.return = function () {
    print("closed before", this.next().value);
    delete iterators.return;
    return {};
  };
};
const loops = [
  (change) => { for (const item of [1, 2, 3]) if (item == 2) return change(); },
  (change) => { try { for (const item of [1, 2, 3]) { change(); throw item; } } catch (item) { return item; } },
  (change) => { const [, , first = change()] = [1, 2, undefined, 4]; return first; },
  (change) => { try { Object.groupBy([1, 2, 3], (item) => { change(); throw item; }); } catch (item) { return item; } },
];
for (const loop of loops) {
  for (let i = 0; i < 3000; i++) loop(() => {});
  print(loop(add));
}
