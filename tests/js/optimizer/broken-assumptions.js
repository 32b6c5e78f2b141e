// Something that optimized code took for constant changes while that code is running.
function during(name, read, change) {
  const act = [() => {}, () => 0, () => 1, change];
  const loop = Function("read", "act", `const seen = [];
    for (let i = 0; i < 9003; i++) { act[i === 9000 ? 3 : i % 3](); const value = read(); if (i >= 8999) seen.push(value); }
    return seen;`);
  print(name, loop(read, act).map(String).join());
}

var limit = 1;
during("global", () => limit, () => { limit = 2; });

class Animal { speak() { return "a"; } }
class Dog extends Animal {}
const dog = new Dog();
during("method", () => dog.speak(), () => { Animal.prototype.speak = () => "b"; });
during("shadowed", () => dog.speak(), () => { Dog.prototype.speak = () => "c"; });
during("prototype", () => dog instanceof Animal, () => { Object.setPrototypeOf(Dog.prototype, null); });

const space = { f() { return 1; } };
during("namespace", () => space.f(), () => { space.f = () => 2; });

function Made() {}
during("constructor", () => new Made().tag, () => { Made.prototype = { tag: "new" }; });

const bytes = new Uint8Array([5]);
during("detached", () => bytes[0], () => { bytes.buffer.transfer(); });

const frozen = [1];
during("frozen", () => { frozen[0]++; return frozen[0] > 9001; }, () => { Object.freeze(frozen); });

const holey = [1, , 3];
during("hole", () => holey[1], () => { Array.prototype[1] = "inherited"; });

const { floor } = Math;
during("built-in", () => Math.floor(1.5), () => { Math.floor = () => "replaced"; });
Math.floor = floor;
