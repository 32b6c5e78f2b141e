// Collections: shortest paths through a graph held in Maps and Sets, with a binary heap.

class Heap {
  constructor() { this.items = []; }
  push(item) {
    const items = this.items;
    let at = items.length;
    items.push(item);
    for (; at > 0 && items[(at - 1) >> 1].cost > item.cost; at = (at - 1) >> 1) items[at] = items[(at - 1) >> 1];
    items[at] = item;
  }
  pop() {
    const items = this.items, top = items[0], last = items.pop();
    if (items.length === 0) return top;
    let at = 0;
    for (let child = 1; child < items.length; at = child, child = 2 * at + 1) {
      if (child + 1 < items.length && items[child + 1].cost < items[child].cost) child++;
      if (items[child].cost >= last.cost) break;
      items[at] = items[child];
    }
    items[at] = last;
    return top;
  }
}

function buildRoads(towns) {
  let seed = 31;
  const next = (limit) => (seed = (seed * 75 + 74) % 65537) % limit;
  const roads = new Map();
  for (let town = 0; town < towns; town++) {
    const exits = new Map([[`town ${(town + 1) % towns}`, 50]]);
    for (let i = 0; i < 4; i++) exits.set(`town ${next(towns)}`, 1 + next(99));
    roads.set(`town ${town}`, exits);
  }
  return roads;
}

function costsFrom(roads, start) {
  const costs = new Map([[start, 0]]), settled = new Set(), frontier = new Heap();
  frontier.push({ town: start, cost: 0 });
  while (frontier.items.length > 0) {
    const { town, cost } = frontier.pop();
    if (settled.has(town)) continue;
    settled.add(town);
    for (const [neighbour, length] of roads.get(town)) {
      if (costs.has(neighbour) && costs.get(neighbour) <= cost + length) continue;
      costs.set(neighbour, cost + length);
      frontier.push({ town: neighbour, cost: cost + length });
    }
  }
  return costs;
}

function run() {
  const roads = buildRoads(1200);
  let result = 0;
  for (let start = 0; start < 4; start++) costsFrom(roads, `town ${start * 100}`).forEach((cost) => (result += cost));
  if (result !== 764877) throw new Error(`route-planner: wrong result ${result}`);
  return result;
}
