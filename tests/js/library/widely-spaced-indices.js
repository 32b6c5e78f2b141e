// tierup: --set gc.max-bytes=50000000
// skip: stress
const byId = {};
for (let id = 0; id < 30000; id++) byId[id * 1000] = id;
const keys = Object.keys(byId);
console.log(keys.length, keys[100], keys.at(-1), byId[29999000], 29999001 in byId);
