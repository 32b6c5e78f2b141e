import { odd } from "./odd.mjs";
export function even(n) { return n === 0 || odd(n - 1); }
export let calls = 0;
export const count = () => calls++;
console.log("even");
