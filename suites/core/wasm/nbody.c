// Floating point in structures: a cluster of bodies under softened gravity. The same as nbody.js.
#include "benchmark.h"

typedef struct { double x, y, z, vx, vy, vz, mass; } Body;

static Body bodies[16];

static double next(int32_t *seed) { return next_random(seed) / 32768.0 - 1; }

__attribute__((noinline)) static void advance(int count, double dt) {
    for (Body *a = bodies; a < bodies + count; a++) {
        for (Body *b = a + 1; b < bodies + count; b++) {
            double dx = a->x - b->x, dy = a->y - b->y, dz = a->z - b->z;
            double squared = dx * dx + dy * dy + dz * dz + 0.01;
            double pull = dt / (squared * __builtin_sqrt(squared));
            a->vx -= dx * b->mass * pull;
            a->vy -= dy * b->mass * pull;
            a->vz -= dz * b->mass * pull;
            b->vx += dx * a->mass * pull;
            b->vy += dy * a->mass * pull;
            b->vz += dz * a->mass * pull;
        }
    }
    for (Body *body = bodies; body < bodies + count; body++) {
        body->x += dt * body->vx;
        body->y += dt * body->vy;
        body->z += dt * body->vz;
    }
}

RUN {
    int32_t seed = opaque(7), count = opaque(16);
    for (Body *body = bodies; body < bodies + count; body++) {
        body->x = next(&seed);
        body->y = next(&seed);
        body->z = next(&seed);
        body->vx = next(&seed) / 8;
        body->vy = next(&seed) / 8;
        body->vz = next(&seed) / 8;
        body->mass = next(&seed) + 1.5;
    }
    for (int step = 0; step < 600; step++) advance(count, 0.001);
    double energy = 0;
    for (Body *body = bodies; body < bodies + count; body++)
        energy += body->mass * (body->vx * body->vx + body->vy * body->vy + body->vz * body->vz);
    return checked((int32_t)(energy * 1000), 641735);
}
