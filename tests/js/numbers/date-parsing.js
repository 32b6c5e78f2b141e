for (const text of [
  "2000", "2000-02-30", "2000-02-32", "2000-01-01T24:00", "2000-01-01T24:01", "2000-01-01T10:00:00.1234567+0100",
  "2000-01-01T10", "-000001-01-01T00:00:00Z", "-000000-01-01T00:00:00Z", "+275760-09-13T00:00:00.001Z",
  "1995-12-25 13:30:05 +01:00", "2000-1-1", "1995/12/25", "12/25/95", "1/2/2027, 11:04:05 PM", "25-Dec-1995",
  "Dec 25, 1995 1:30 PM EST", "Mon, 25 Dec 1995 13:30:00 +0430", "Mon Dec 25 1995 13:30:00 GMT-0500 (Eastern (Standard) Time)",
  "Tue Nov 05 00:45:00 PST 2024", "December 1995", "Jan 1 2000 13:00 PM", "Jan 1st 2000", "12:30", "",
]) {
  print(`"${text}"`, new Date(text).toJSON());
}

for (const time of [0, -1, 8.64e15, -62198755200000]) {
  const date = new Date(time);
  print(date.toISOString(), "|", date.toUTCString(), "|", date.toString(), "|", date.toLocaleString());
}
