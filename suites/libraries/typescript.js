// Type-checks a generated project of several modules against the ES5 library, and emits JavaScript and declarations.
// Each module has one type error, so that the checker's messages are part of the result.

const sources = new Map();

function setup() {
  const { below, pick, times, word } = choices(113);
  sources.set("lib.d.ts", read("node_modules/typescript/lib/lib.es5.d.ts"));
  for (let n = 0; n < 8; n++) {
    const fields = times(6, (i) => ({ name: `${word()}${i}`, type: pick(["number", "string", "boolean", "number[]"]) }));
    const sample = { number: String(below(99)), string: `"${word()}"`, boolean: "true", "number[]": "[1, 2]" };
    sources.set(`m${n}.ts`, `
      ${n > 0 ? `import { Store${n - 1}, first${n - 1} } from "./m${n - 1}";` : ""}
      export interface Item${n} { id: number; ${fields.map((field) => `${field.name}: ${field.type};`).join(" ")} }
      export enum Level${n} { Low, High = ${2 + below(9)} }
      export type Change${n}<T> = { kind: "add"; item: T } | { kind: "edit"; patch: Partial<T> } | { kind: "drop"; id: number };
      type Numeric<T> = { [K in keyof T]: T[K] extends number ? K : never }[keyof T];
      export class Store${n}<T extends { id: number }> ${n > 0 ? `extends Store${n - 1}<T>` : ""} {
        private items${n}: T[] = [];
        apply${n}(change: Change${n}<T>): number {
          switch (change.kind) {
            case "add": return this.items${n}.push(change.item);
            case "edit": this.items${n} = this.items${n}.map((item) => ({ ...item, ...change.patch })); return 0;
            case "drop": return this.items${n}.filter(({ id }) => id !== change.id).length;
          }
        }
        pluck${n}<K extends keyof T>(key: K) { return this.items${n}.map((item) => item[key]); }
      }
      export const first${n}: Item${n} = { id: ${n}, ${fields.map((field) => `${field.name}: ${sample[field.type]}`).join(", ")} };
      export function total${n}(store: Store${n}<Item${n}>, key: Numeric<Item${n}>, level = Level${n}.Low) {
        store.apply${n}({ kind: "add", item: first${n} });
        const label = \`\${key}: \${${n > 0 ? `first${n - 1}?.id ?? level` : "level"}}\`;
        return { label, sum: store.pluck${n}(key).reduce((a, b) => a + b, 0) };
      }
      export const wrong${n}: Change${n}<Item${n}> = { kind: "edit", patch: { id: "${word()}" } };`);
  }
}

function run() {
  const output = [];
  const host = {
    getSourceFile: (name, version) => sources.has(name) ? ts.createSourceFile(name, sources.get(name), version) : undefined,
    getDefaultLibFileName: () => "lib.d.ts",
    writeFile: (name, text) => output.push(name, text),
    getCurrentDirectory: () => "",
    getCanonicalFileName: (name) => name,
    useCaseSensitiveFileNames: () => true,
    getNewLine: () => "\n",
    fileExists: (name) => sources.has(name),
    readFile: (name) => sources.get(name),
  };
  const options = { strict: true, declaration: true, skipDefaultLibCheck: true, target: ts.ScriptTarget.ES5, types: [] };
  const program = ts.createProgram([...sources.keys()].slice(1), options, host);
  const errors = program.getSourceFiles().slice(1).flatMap((file) => program.getSemanticDiagnostics(file));
  if (errors.length !== 8) throw new Error(`expected 8 type errors:\n${ts.formatDiagnostics(errors, host)}`);
  program.emit();
  return checkText(output.join("\n") + ts.formatDiagnostics(errors, host), 1891922922);
}
