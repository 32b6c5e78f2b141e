import * as slow from "./_graph/slow.mjs";
import { even, calls, count } from "./_graph/even.mjs";
import common, { named } from "./_graph/common.cjs";
import data from "./_graph/data.json" with { type: "json" };
import { basename } from "node:path";

count();
console.log(slow, even(10), calls, common, named, data);
console.log(basename(import.meta.url), basename(import.meta.resolve("./_graph/odd.mjs")));
console.log((await import("./_graph/slow.mjs")) === slow);
const failure = (name) => import(`./_graph/${name}`).catch((error) => error);
console.log((await failure("throws.mjs")) === (await failure("throws.mjs")));
for (const name of ["unlinked.mjs", "absent.mjs", "data.json"]) console.log(name, (await failure(name)).name);
