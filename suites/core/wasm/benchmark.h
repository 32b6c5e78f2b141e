// What the Wasm programs of the core suite share. They use no C library, so that the modules stay small.
#include <stdint.h>

#define RUN __attribute__((export_name("run"))) int32_t run(void)

// Hides a constant from the C compiler, which would otherwise do part of the work at build time.
static inline int32_t opaque(int32_t value) {
    volatile int32_t hidden = value;
    return hidden;
}

// The generator that the JavaScript programs use, so that both languages get the same inputs.
static inline int32_t next_random(int32_t *seed) { return *seed = (*seed * 75 + 74) % 65537; }

static inline void require(int condition) {
    if (!condition) __builtin_trap();
}

static inline int32_t checked(int32_t result, int32_t expected) {
    require(result == opaque(expected));
    return result;
}
