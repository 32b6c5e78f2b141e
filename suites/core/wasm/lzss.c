// Compression on byte arrays: LZSS with hash chains, and back again. The same as lzss.js.
#include "benchmark.h"

enum { SIZE = 48000, WINDOW = 4095, MIN_MATCH = 3, MAX_MATCH = 18 };

static uint8_t input[SIZE], packed[SIZE * 2], unpacked[SIZE];
static int32_t heads[4096], earlier[SIZE];

static void generate(void) {
    int32_t seed = opaque(11);
    for (int at = 0; at < SIZE;) {
        int word = next_random(&seed) % 97;
        for (int i = 0; i < 2 + word % 7 && at < SIZE; i++) input[at++] = 97 + (word * (i + 3) + i * i) % 26;
        if (at < SIZE) input[at++] = 32;
    }
}

__attribute__((noinline)) static int compress(void) {
    for (int i = 0; i < 4096; i++) heads[i] = -1;
    int out = 0, flags_at = 0, bit = 8;
    for (int at = 0; at < SIZE; bit++) {
        if (bit == 8) {
            flags_at = out++;
            packed[flags_at] = 0;
            bit = 0;
        }
        int best = 0, distance = 0;
        if (at + MAX_MATCH <= SIZE) {
            int hash = (input[at] << 7 ^ input[at + 1] << 4 ^ input[at + 2]) & 4095;
            int from = heads[hash];
            for (int tries = 0; tries < 8 && from >= 0 && at - from <= WINDOW; tries++, from = earlier[from]) {
                int length = 0;
                while (length < MAX_MATCH && input[from + length] == input[at + length]) length++;
                if (length > best) {
                    best = length;
                    distance = at - from;
                }
            }
            earlier[at] = heads[hash];
            heads[hash] = at;
        }
        if (best >= MIN_MATCH) {
            packed[flags_at] |= 1 << bit;
            packed[out++] = distance >> 4;
            packed[out++] = (distance & 15) << 4 | (best - MIN_MATCH);
            at += best;
        } else {
            packed[out++] = input[at++];
        }
    }
    return out;
}

__attribute__((noinline)) static void expand(int size) {
    int out = 0;
    for (int at = 0; at < size;) {
        int flags = packed[at++];
        for (int bit = 0; bit < 8 && at < size; bit++) {
            if (flags >> bit & 1) {
                int distance = packed[at] << 4 | packed[at + 1] >> 4;
                int end = out + (packed[at + 1] & 15) + MIN_MATCH;
                for (at += 2; out < end; out++) unpacked[out] = unpacked[out - distance];
            } else {
                unpacked[out++] = packed[at++];
            }
        }
    }
}

RUN {
    generate();
    int32_t result = compress();
    expand(result);
    for (int i = 0; i < SIZE; i++) require(unpacked[i] == input[i]);
    return checked(result, 17004);
}
