// 32-bit integer arithmetic: SHA-256's compression function over a stream of blocks. The same as sha256.js.
#include "benchmark.h"

static uint32_t rounds[64], initial[8], schedule[64], state[8];

static uint32_t fraction(double root) { return (uint32_t)((root - (int)root) * 4294967296.0); }

// The constants are the fractions of the square and cube roots of the first primes.
static void derive_constants(void) {
    for (int prime = 2, found = 0; found < 64; prime++) {
        int divisor = 2;
        while (prime % divisor != 0) divisor++;
        if (divisor < prime) continue;
        double root = 4;
        for (int i = opaque(0); i < 20; i++) root = (2 * root + prime / (root * root)) / 3;
        if (found < 8) initial[found] = fraction(__builtin_sqrt(prime));
        rounds[found++] = fraction(root);
    }
}

static uint32_t rotate(uint32_t word, int by) { return word >> by | word << (32 - by); }

__attribute__((noinline)) static void absorb(void) {
    for (int i = 16; i < 64; i++) {
        uint32_t x = schedule[i - 15], y = schedule[i - 2];
        uint32_t low = rotate(x, 7) ^ rotate(x, 18) ^ x >> 3, high = rotate(y, 17) ^ rotate(y, 19) ^ y >> 10;
        schedule[i] = schedule[i - 16] + low + schedule[i - 7] + high;
    }
    uint32_t a = state[0], b = state[1], c = state[2], d = state[3];
    uint32_t e = state[4], f = state[5], g = state[6], h = state[7];
    for (int i = 0; i < 64; i++) {
        uint32_t first = h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & f) ^ (~e & g)) + rounds[i] + schedule[i];
        uint32_t second = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
        h = g, g = f, f = e, e = d + first;
        d = c, c = b, b = a, a = first + second;
    }
    state[0] += a, state[1] += b, state[2] += c, state[3] += d;
    state[4] += e, state[5] += f, state[6] += g, state[7] += h;
}

RUN {
    if (rounds[0] == 0) derive_constants();
    for (int i = 0; i < 8; i++) state[i] = initial[i];
    for (int block = 0; block < 500; block++) {
        for (int i = 0; i < 16; i++) schedule[i] = block * 16 + i;
        absorb();
    }
    return checked(state[0], 1709703967);
}
