// JSON: writes a list of orders, reads it back and walks what was read.

function generate(count) {
  let seed = 29;
  const next = (limit) => (seed = (seed * 75 + 74) % 65537) % limit;
  const orders = [];
  for (let id = 0; id < count; id++) {
    const items = [];
    for (let n = next(5); n >= 0; n--) items.push({ sku: `A-${next(9999)}`, quantity: 1 + next(9), price: next(9999) / 100 });
    const customer = { name: `Customer ${next(300)}`, address: { street: `${next(90)} Mill Lane`, city: "Zürich" } };
    orders.push({ id, paid: next(3) > 0, customer, items, note: next(4) ? null : 'Ring twice,\n"side" door' });
  }
  return orders;
}

function weigh(value) {
  if (typeof value === "number") return Math.round(value * 100);
  if (typeof value === "string") return value.length;
  if (value === null || typeof value === "boolean") return value ? 2 : 1;
  let weight = 0;
  if (Array.isArray(value)) for (let i = 0; i < value.length; i++) weight += weigh(value[i]);
  else for (const key in value) weight += key.length + weigh(value[key]);
  return weight;
}

function run() {
  const text = JSON.stringify(generate(900));
  const orders = JSON.parse(text);
  const unpaid = JSON.stringify(orders.filter((order) => !order.paid), null, 2);
  const result = text.length + weigh(orders) + unpaid.length + weigh(JSON.parse(unpaid));
  if (result !== 73268280) throw new Error(`json-orders: wrong result ${result}`);
  return result;
}
