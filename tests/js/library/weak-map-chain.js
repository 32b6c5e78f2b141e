// skip: stress
// Each link is reachable only through the entry of the one before, so the collector must follow them all.
const next = new WeakMap();
const head = {};
for (let link = head, count = 0; count < 100000; count++) {
  const entry = { link: {}, filler: new Array(20) };
  next.set(link, entry);
  link = entry.link;
}
let length = 0;
for (let entry = next.get(head); entry; entry = next.get(entry.link)) length++;
console.log(length);
