// An interpreter loop: a stack machine that sums the lengths of Collatz sequences. The same as stack-machine.js.
#include "benchmark.h"

enum { PUSH, LOAD, STORE, ADD, MUL, AND, SHIFT, LESS, JUMP, JUMP_ZERO, HALT };

// Slot 0 counts the starting value down, slot 1 is the current value and slot 2 the total.
static const int32_t PROGRAM[] = {
    /*  0 */ LOAD, 0, JUMP_ZERO, 62, LOAD, 0, STORE, 1,
    /*  8 */ PUSH, 1, LOAD, 1, LESS, JUMP_ZERO, 53,
    /* 15 */ LOAD, 2, PUSH, 1, ADD, STORE, 2,
    /* 22 */ LOAD, 1, PUSH, 1, AND, JUMP_ZERO, 44,
    /* 29 */ LOAD, 1, PUSH, 3, MUL, PUSH, 1, ADD, PUSH, 0, ADD, STORE, 1, JUMP, 8,
    /* 44 */ LOAD, 1, PUSH, 1, SHIFT, STORE, 1, JUMP, 8,
    /* 53 */ LOAD, 0, PUSH, -1, ADD, STORE, 0, JUMP, 0,
    /* 62 */ LOAD, 2, HALT,
};

__attribute__((noinline)) static int32_t execute(const int32_t *code, int32_t argument) {
    int32_t stack[16], slots[4] = {argument};
    int pc = 0, top = -1;
    for (;;) {
        switch (code[pc++]) {
        case PUSH: stack[++top] = code[pc++]; break;
        case LOAD: stack[++top] = slots[code[pc++]]; break;
        case STORE: slots[code[pc++]] = stack[top--]; break;
        case ADD: top--; stack[top] += stack[top + 1]; break;
        case MUL: top--; stack[top] *= stack[top + 1]; break;
        case AND: top--; stack[top] &= stack[top + 1]; break;
        case SHIFT: top--; stack[top] >>= stack[top + 1]; break;
        case LESS: top--; stack[top] = stack[top] < stack[top + 1]; break;
        case JUMP: pc = code[pc]; break;
        case JUMP_ZERO: pc = stack[top--] == 0 ? code[pc] : pc + 1; break;
        default: return stack[top];
        }
    }
}

RUN {
    int32_t result = 0;
    for (int start = 10; start <= 120; start += 10) result += execute(PROGRAM + opaque(0), start);
    return checked(result, 21568);
}
