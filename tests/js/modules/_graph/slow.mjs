console.log("slow starts");
export default await new Promise((resolve) => setTimeout(resolve, 1, "slow value"));
export * from "./even.mjs";
export * as odds from "./odd.mjs";
