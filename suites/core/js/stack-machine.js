// An interpreter loop: a stack machine that sums the lengths of Collatz sequences.

const PUSH = 0, LOAD = 1, STORE = 2, ADD = 3, MUL = 4, AND = 5, SHIFT = 6, LESS = 7, JUMP = 8, JUMP_ZERO = 9, HALT = 10;

// Slot 0 counts the starting value down, slot 1 is the current value and slot 2 the total.
const PROGRAM = new Int32Array([
  /*  0 */ LOAD, 0, JUMP_ZERO, 62, LOAD, 0, STORE, 1,
  /*  8 */ PUSH, 1, LOAD, 1, LESS, JUMP_ZERO, 53,
  /* 15 */ LOAD, 2, PUSH, 1, ADD, STORE, 2,
  /* 22 */ LOAD, 1, PUSH, 1, AND, JUMP_ZERO, 44,
  /* 29 */ LOAD, 1, PUSH, 3, MUL, PUSH, 1, ADD, PUSH, 0, ADD, STORE, 1, JUMP, 8,
  /* 44 */ LOAD, 1, PUSH, 1, SHIFT, STORE, 1, JUMP, 8,
  /* 53 */ LOAD, 0, PUSH, -1, ADD, STORE, 0, JUMP, 0,
  /* 62 */ LOAD, 2, HALT,
]);

function execute(code, argument) {
  const stack = new Int32Array(16), slots = new Int32Array(4);
  slots[0] = argument;
  let pc = 0, top = -1;
  for (;;) {
    switch (code[pc++]) {
      case 0: stack[++top] = code[pc++]; break;
      case 1: stack[++top] = slots[code[pc++]]; break;
      case 2: slots[code[pc++]] = stack[top--]; break;
      case 3: top--; stack[top] += stack[top + 1]; break;
      case 4: top--; stack[top] *= stack[top + 1]; break;
      case 5: top--; stack[top] &= stack[top + 1]; break;
      case 6: top--; stack[top] >>= stack[top + 1]; break;
      case 7: top--; stack[top] = stack[top] < stack[top + 1] ? 1 : 0; break;
      case 8: pc = code[pc]; break;
      case 9: pc = stack[top--] === 0 ? code[pc] : pc + 1; break;
      default: return stack[top];
    }
  }
}

function run() {
  let result = 0;
  for (let start = 10; start <= 120; start += 10) result += execute(PROGRAM, start);
  if (result !== 21568) throw new Error(`stack-machine: wrong result ${result}`);
  return result;
}
