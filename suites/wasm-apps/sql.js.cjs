// Fills a SQLite database in memory, indexes it, and queries it with joins, grouping and pattern matching.

const initialize = require(`${process.cwd()}/node_modules/sql.js/dist/sql-wasm.js`);
let SQL;

exports.setup = async () => {
  SQL = await initialize();
};

exports.run = () => {
  const { below, word, words } = choices(211), database = new SQL.Database();
  database.run(`CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT, town TEXT);
    CREATE TABLE orders (person INTEGER, amount REAL, note TEXT); BEGIN`);
  const person = database.prepare("INSERT INTO people VALUES (?, ?, ?)");
  const order = database.prepare("INSERT INTO orders VALUES (?, ?, ?)");
  for (let id = 0; id < 1000; id++) person.run([id, words(2), word()]);
  for (let count = 0; count < 6000; count++) order.run([below(1000), below(4000) / 4, words(4)]);
  database.run("COMMIT; CREATE INDEX by_person ON orders (person)");
  const results = database.exec(`
    SELECT town, count(*), sum(amount) FROM people JOIN orders ON person = id GROUP BY town ORDER BY 3 DESC, 1 LIMIT 40;
    SELECT name, (SELECT max(amount) FROM orders WHERE person = id) FROM people WHERE name LIKE '%gra%' ORDER BY 1, id;
    SELECT note, rank() OVER (PARTITION BY person % 7 ORDER BY amount) AS place FROM orders ORDER BY place, note LIMIT 40`);
  database.close();
  return checkText(JSON.stringify(results.map((result) => result.values)), 1889734960);
};
