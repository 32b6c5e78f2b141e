// Floating point in object fields: a cluster of bodies under softened gravity.

class Body {
  constructor(next) {
    this.x = next();
    this.y = next();
    this.z = next();
    this.vx = next() / 8;
    this.vy = next() / 8;
    this.vz = next() / 8;
    this.mass = next() + 1.5;
  }
}

function advance(bodies, dt) {
  for (let i = 0; i < bodies.length; i++) {
    const a = bodies[i];
    for (let j = i + 1; j < bodies.length; j++) {
      const b = bodies[j];
      const dx = a.x - b.x, dy = a.y - b.y, dz = a.z - b.z;
      const squared = dx * dx + dy * dy + dz * dz + 0.01;
      const pull = dt / (squared * Math.sqrt(squared));
      a.vx -= dx * b.mass * pull;
      a.vy -= dy * b.mass * pull;
      a.vz -= dz * b.mass * pull;
      b.vx += dx * a.mass * pull;
      b.vy += dy * a.mass * pull;
      b.vz += dz * a.mass * pull;
    }
  }
  for (let i = 0; i < bodies.length; i++) {
    const body = bodies[i];
    body.x += dt * body.vx;
    body.y += dt * body.vy;
    body.z += dt * body.vz;
  }
}

function run() {
  let seed = 7;
  const next = () => (seed = (seed * 75 + 74) % 65537) / 32768 - 1;
  const bodies = [];
  for (let i = 0; i < 16; i++) bodies.push(new Body(next));
  for (let step = 0; step < 600; step++) advance(bodies, 0.001);
  let energy = 0;
  for (const body of bodies) energy += body.mass * (body.vx * body.vx + body.vy * body.vy + body.vz * body.vz);
  const result = (energy * 1000) | 0;
  if (result !== 641735) throw new Error(`nbody: wrong result ${result}`);
  return result;
}
