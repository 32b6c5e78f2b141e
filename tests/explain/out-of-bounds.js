function words(text) {
  let count = 0;
  for (let i = 0; i < text.length; i++) {
    if (!(text.charCodeAt(i + 1) > 32)) count++; // slow. Fixed: if (i + 1 === text.length || text.charCodeAt(i + 1) <= 32) count++;
  }
  return count;
}
for (let i = 0; i < 200000; i++) words("a few words");
