// The text of console.table.
"use strict";

return function table(data, only) {
  if (Object(data) !== data) return data;
  const show = (value) => native.inspect(value, { depth: 0 }).replace(/\n\s*/g, " ");
  const rows = data instanceof Map || data instanceof Set ? [...data.entries()] : Object.entries(data);
  const isRecord = (value) => Object(value) === value;
  const keys = only ?? [...new Set(rows.flatMap(([, row]) => (isRecord(row) ? Object.keys(row) : [])))];
  const hasValues = rows.some(([, row]) => !isRecord(row));
  const lines = [["(index)", ...keys.map(String), ...(hasValues ? ["Values"] : [])]];
  for (const [index, row] of rows) {
    const cells = keys.map((key) => (isRecord(row) && key in row ? show(row[key]) : ""));
    if (hasValues) cells.push(isRecord(row) ? "" : show(row));
    lines.push([typeof index === "string" ? index : show(index), ...cells]);
  }
  const widths = lines[0].map((_, column) => lines.reduce((most, line) => Math.max(most, line[column].length), 0));
  const rule = (left, middle, right) => left + widths.map((width) => "─".repeat(width + 2)).join(middle) + right;
  const [head, ...body] = lines.map((line) => `│ ${line.map((cell, i) => cell.padEnd(widths[i])).join(" │ ")} │`);
  return [rule("┌", "┬", "┐"), head, rule("├", "┼", "┤"), ...body, rule("└", "┴", "┘")].join("\n");
};
