// tierup: --set deterministic=true
// The clock and the random numbers are the same on every run, and a loop that waits for the clock still ends.
const start = Date.now();
let turns = 0;
while (Date.now() - start < 100) turns++;
print(new Date(start).getUTCFullYear(), turns, Temporal.Now.plainDateISO("UTC").toString());
const sample = Array.from({ length: 1000 }, Math.random);
print(sample.every(x => x >= 0 && x < 1), new Set(sample).size, sample[0]);
