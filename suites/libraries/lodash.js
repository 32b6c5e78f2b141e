// Groups, sorts, merges, clones and formats a table of sales.

let sales;

function setup() {
  const { below, pick, times, word, words } = choices(107);
  sales = times(1200, (id) => ({
    id,
    title: words(3),
    region: pick(["north", "south", "east", "west"]),
    seller: { name: word(), level: below(5) },
    amount: below(100000) / 100,
    tags: times(below(4), word),
  }));
}

function run() {
  const copy = _.cloneDeep(sales);
  const line = _.template("<%- name %>: <%= total %> in <%= count %>");
  const regions = _(copy)
    .filter((sale) => sale.amount > 50)
    .groupBy("region")
    .mapValues((group) => ({ total: _.round(_.sumBy(group, "amount"), 2), count: group.length }))
    .map((figures, name) => line({ name: _.startCase(name), ...figures }))
    .value();
  const ranked = _.orderBy(copy, ["seller.level", "amount", "id"], ["desc", "asc", "asc"]);
  const slugs = _.uniq(ranked.slice(0, 400).map((sale) => _.kebabCase(sale.title)));
  const tags = _.countBy(_.flatMap(copy, "tags"), "length");
  const sellers = _.merge({}, ..._.chunk(copy, 100).map((chunk) => _.keyBy(_.map(chunk, "seller"), "name")));
  const juniors = _.differenceBy(copy, _.filter(copy, { seller: { level: 4 } }), "id").length;
  return checkText(JSON.stringify([regions, slugs, tags, sellers, juniors, _.isEqual(copy, sales)]), -1819127949);
}
