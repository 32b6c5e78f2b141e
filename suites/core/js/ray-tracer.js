// Objects and polymorphism: three kinds of solid behind one method, and short-lived vectors.

class Vector {
  constructor(x, y, z) {
    this.x = x;
    this.y = y;
    this.z = z;
  }
  plus(other) { return new Vector(this.x + other.x, this.y + other.y, this.z + other.z); }
  minus(other) { return new Vector(this.x - other.x, this.y - other.y, this.z - other.z); }
  times(factor) { return new Vector(this.x * factor, this.y * factor, this.z * factor); }
  dot(other) { return this.x * other.x + this.y * other.y + this.z * other.z; }
  get unit() { return this.times(1 / Math.sqrt(this.dot(this))); }
}

class Solid {
  constructor(shine) { this.shine = shine; }
  shade() { return 0.75; }
}

class Sphere extends Solid {
  constructor(centre, radius, shine) {
    super(shine);
    this.centre = centre;
    this.radius = radius;
  }
  distance(origin, direction) {
    const offset = this.centre.minus(origin), along = offset.dot(direction);
    const gap = this.radius * this.radius - offset.dot(offset) + along * along;
    return gap < 0 ? -1 : along - Math.sqrt(gap);
  }
  normal(point) { return point.minus(this.centre).unit; }
}

class Plane extends Solid {
  constructor(point, facing, shine) {
    super(shine);
    this.point = point;
    this.facing = facing.unit;
  }
  distance(origin, direction) {
    const slope = direction.dot(this.facing);
    return slope >= 0 ? -1 : this.point.minus(origin).dot(this.facing) / slope;
  }
  normal() { return this.facing; }
  shade(point) { return (Math.floor(point.x) + Math.floor(point.z)) & 1 ? 0.9 : 0.2; }
}

class Disc extends Plane {
  distance(origin, direction) {
    const distance = super.distance(origin, direction);
    const offset = origin.plus(direction.times(distance)).minus(this.point);
    return offset.dot(offset) < 2.25 ? distance : -1;
  }
  shade() { return 0.1; }
}

function nearest(scene, origin, direction) {
  let hit = null;
  for (const solid of scene) {
    const distance = solid.distance(origin, direction);
    if (distance > 1e-6 && (hit === null || distance < hit.distance)) hit = { solid, distance };
  }
  return hit;
}

function trace(scene, light, origin, direction, bounces) {
  const hit = nearest(scene, origin, direction);
  if (hit === null) return 0.05;
  const { solid, distance } = hit;
  const point = origin.plus(direction.times(distance)), normal = solid.normal(point);
  const lit = nearest(scene, point, light) === null ? Math.max(0, normal.dot(light)) : 0;
  const brightness = solid.shade(point) * (0.1 + lit);
  if (bounces === 0) return brightness;
  const mirrored = direction.minus(normal.times(2 * direction.dot(normal)));
  return brightness + solid.shine * trace(scene, light, point, mirrored, bounces - 1);
}

function run() {
  const scene = [
    new Plane(new Vector(0.5, -1.5, 0.5), new Vector(0.01, 1.5, 0.01), 0.25),
    new Sphere(new Vector(-1.25, -0.25, 5.5), 1.25, 0.5),
    new Sphere(new Vector(1.25, -0.75, 4.5), 0.75, 0.3),
    new Disc(new Vector(1.5, 1.25, 7.5), new Vector(-0.4, -0.2, -1.1), 0.9),
  ];
  const eye = new Vector(0.01, 0.25, 0.01), light = new Vector(-0.5, 1.1, -0.6).unit;
  let result = 0;
  for (let row = 0; row < 40; row++) {
    for (let column = 0; column < 40; column++) {
      const direction = new Vector((column - 19.5) / 40, (19.5 - row) / 40, 1.05).unit;
      result += Math.round(255 * trace(scene, light, eye, direction, 3));
    }
  }
  if (result !== 134546) throw new Error(`ray-tracer: wrong result ${result}`);
  return result;
}
