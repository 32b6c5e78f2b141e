// 64-bit integers and scattered memory: counts keys in a table with open addressing.
#include "benchmark.h"

enum { SLOTS = 1 << 16 };

static struct { uint64_t key; uint32_t count; } table[SLOTS];

static uint64_t mix(uint64_t bits) {
    bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15u;
    bits = (bits ^ bits >> 29) * 0x9e3779b97f4a7c15u;
    return bits ^ bits >> 32;
}

__attribute__((noinline)) static uint32_t count(uint64_t key) {
    uint32_t slot = mix(key) % SLOTS;
    while (table[slot].count != 0 && table[slot].key != key) slot = (slot + 1) % SLOTS;
    table[slot].key = key;
    return ++table[slot].count;
}

RUN {
    for (int slot = 0; slot < SLOTS; slot++) table[slot].count = 0;
    uint64_t keys = opaque(45000);
    uint32_t result = 0;
    for (uint64_t i = 0; i < 150000; i++) result += count(mix(i) % keys << 20);
    return checked(result, 399430);
}
