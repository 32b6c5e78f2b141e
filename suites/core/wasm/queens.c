// Recursion and small integers: counts the ways to place queens that do not attack each other. The same as queens.js.
#include "benchmark.h"

static int32_t place(int32_t full, int32_t columns, int32_t rising, int32_t falling) {
    if (columns == full) return 1;
    int32_t count = 0, open = full & ~(columns | rising | falling);
    while (open != 0) {
        int32_t square = open & -open;
        open ^= square;
        count += place(full, columns | square, (rising | square) << 1, (falling | square) >> 1);
    }
    return count;
}

RUN {
    int32_t result = 0;
    for (int size = opaque(4); size <= 11; size++) result += place((1 << size) - 1, 0, 0, 0);
    return checked(result, 3904);
}
