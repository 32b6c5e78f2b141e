import { absent } from "./odd.mjs";
