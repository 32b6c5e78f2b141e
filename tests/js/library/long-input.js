// skip: stress
// Built-ins that take long input in pieces, or refuse it.
const attempt = run => {
  try {
    print(run());
  } catch (error) {
    print(error.name, error.message.split(": ").at(-1));
  }
};
for (const pad of [65535, 65536, 65537]) {
  const text = "Σ".repeat(pad) + "😀\n\ud800";
  print(JSON.stringify(text) === '"' + "Σ".repeat(pad) + '😀\\n\\ud800"');
}
print(["ΑΣ", "ΑΣΑ", "Σ", "Α.Σ.", "ΑΣ.Α", "𐐀Σ", "ΑΣ𐐀", "ΑΣΣ ΑΣ", "Α😀Σ"].map(text => text.toLowerCase()).join(), "ßΣς".toUpperCase());
print((12n).toLocaleString(), (-123456n).toLocaleString(), (1234567.5).toLocaleString());

attempt(() => new RegExp("\\p{RGI_Emoji}".repeat(1100), "v"));
attempt(() => new ArrayBuffer(2 ** 34));
attempt(() => new ArrayBuffer(0, { maxByteLength: 2 ** 34 }));

const date = year => Temporal.PlainDate.from({ year, month: 1, day: 1, calendar: "chinese" });
attempt(() => date(2000).until(date(2019), { largestUnit: "months" }));
attempt(() => date(0).until(date(20000), { largestUnit: "years" }));
attempt(() => date(0).toPlainYearMonth().until(date(20000).toPlainYearMonth(), { smallestUnit: "months" }));
attempt(() => date(0).since(date(20000), { smallestUnit: "months" }));
attempt(() => Temporal.Duration.from({ days: 1e7 }).total({ unit: "months", relativeTo: date(0) }));
attempt(() => Temporal.Duration.from({ months: 1e6 }).round({ smallestUnit: "days", relativeTo: date(0) }));
