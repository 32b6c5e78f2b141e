// Nested loops over single-precision arrays: heat spreads through a plate from one hot edge.
#include "benchmark.h"

enum { SIDE = 96 };

typedef float Plate[SIDE][SIDE];

static Plate plates[2];

__attribute__((noinline)) static void step(Plate from, Plate to) {
    for (int y = 1; y < SIDE - 1; y++)
        for (int x = 1; x < SIDE - 1; x++)
            to[y][x] = from[y][x] + 0.2f * (from[y - 1][x] + from[y + 1][x] + from[y][x - 1] + from[y][x + 1] - 4 * from[y][x]);
}

RUN {
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) plates[0][y][x] = plates[1][y][x] = y == 0 ? 500 + x : 20;
    for (int i = opaque(0); i < 60; i++) step(plates[i & 1], plates[~i & 1]);
    double total = 0;
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) total += plates[0][y][x];
    return checked((int32_t)(total * 100), 39919738);
}
