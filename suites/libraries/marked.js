// Renders a generated manual from Markdown to HTML.

let manual;

function setup() {
  const { below, pick, times, word, words } = choices(101);
  const inline = () => pick([
    () => words(6), () => words(9), () => `**${words(2)}**`, () => `_${words(3)}_`, () => `\`${word()}()\``,
    () => `[${words(2)}](https://example.org/${word()} "${word()}")`, () => `~~${word()}~~ & <kbd>${word()}</kbd>`,
  ])();
  const line = () => times(2 + below(4), inline).join(" ");
  const row = () => `| ${times(3, inline).join(" | ")} |`;
  const block = () => pick([
    () => `${"#".repeat(1 + below(4))} ${words(4)}`,
    () => times(3, line).join("\n"),
    () => times(4, line).join("\n"),
    () => times(4, (i) => `${i === 2 ? "  " : ""}- ${line()}`).join("\n"),
    () => times(3, (i) => `${i + 1}. ${line()}`).join("\n"),
    () => `> ${line()}\n> ${line()}`,
    () => "```js\n" + times(5, () => `let ${word()} = a < ${below(99)};`).join("\n") + "\n```",
    () => [row(), "| --- | :-: | --: |", ...times(4, row)].join("\n"),
  ])();
  manual = times(150, block).join("\n\n");
}

function run() {
  return checkText(marked.parse(manual), -1730206566);
}
