const beforeChange = Temporal.ZonedDateTime.from("2021-03-13T02:30[America/New_York]");
const after = beforeChange.add({ days: 1 });
print(after.toString(), after.hoursInDay, beforeChange.until(after).toString());
print(Temporal.PlainDate.from({ year: 2024, month: 1, day: 31 }).add("P1M").withCalendar("hebrew").monthCode);
print(Temporal.PlainTime.from({ hour: -1, minute: 300 }).toString(), Temporal.Duration.from("PT36H").total("days"));
print(new Date(86_400_000).toTemporalInstant().toString());
try {
  Temporal.PlainTime.from({ hour: -1 }, { overflow: "reject" });
} catch (error) {
  print(error.name);
}

// At each transition, the last moment before it and the first after it survive a round trip through local time.
for (const zone of ["America/New_York", "Europe/Dublin", "Australia/Lord_Howe", "America/Santiago", "Asia/Jerusalem"]) {
  let transition = Temporal.ZonedDateTime.from(`2020-06-01[${zone}]`), skipped = 0, agreed = 0;
  while ((transition = transition.getTimeZoneTransition("next")).year < 2029) {
    const last = transition.subtract({ seconds: 1 }), local = last.toPlainDateTime();
    agreed += local.toZonedDateTime(zone, { disambiguation: "earlier" }).equals(last);
    agreed += transition.toPlainDateTime().toZonedDateTime(zone, { disambiguation: "later" }).equals(transition);
    skipped += local.add({ seconds: 1 }).toZonedDateTime(zone).equals(transition);
  }
  print(zone, agreed, skipped);
}
