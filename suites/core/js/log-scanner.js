// Regular expressions: matches, searches, replaces and splits the lines of a server's log.

const PATHS = ["/index.html", "/api/v2/users/", "/static/app.min.js", "/search?q=tier+up&page=", "/img/photo-"];
const AGENTS = ["Mozilla/5.0 (X11; Linux x86_64) Firefox/128.0", "curl/8.5.0", "IndexBot/2.1 (ops@example.org)"];
const ENTRY = /^(\d{1,3}(?:\.\d{1,3}){3}) - (\w+) \[([^\]]+)\] "(GET|POST) (\S+) HTTP\/1\.[01]" (\d{3}) (\d+) "(.*)"$/;

function generate(count) {
  let seed = 23;
  const next = (limit) => (seed = (seed * 75 + 74) % 65537) % limit;
  const lines = [];
  for (let i = 0; i < count; i++) {
    const request = `${next(4) ? "GET" : "POST"} ${PATHS[next(5)]}${next(500)} HTTP/1.1`;
    const time = `${10 + next(18)}/Mar/2024:${10 + next(14)}:${10 + next(50)}:${10 + next(50)} +0000`;
    lines.push(`10.${next(256)}.${next(256)}.${next(256)} - user${next(40)} [${time}] "${request}" ` +
      `${next(9) ? 200 : 404} ${next(9000)} "${AGENTS[next(3)]}"`);
  }
  return lines.join("\n");
}

const LOG = generate(1000);

function run() {
  let result = 0;
  for (const line of LOG.split(/\r?\n/)) {
    const [, , , time, , path, status, bytes, agent] = ENTRY.exec(line);
    if (status === "200") result += Number(bytes);
    if (/bot|crawler|spider/i.test(agent)) result += 7;
    result += path.replace(/\d+/g, ":id").length + time.split(/[/: ]/).length;
  }
  result += LOG.match(/\b[\w.]+@[a-z]+\.(?:org|com)\b/g).length;
  result += LOG.replace(/user(\d+)/g, (_, id) => `u${Number(id).toString(16)}`).length;
  if (result !== 4262887) throw new Error(`log-scanner: wrong result ${result}`);
  return result;
}
