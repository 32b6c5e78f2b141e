;; What the drivers for Wasmtime's command line share: the clock, and writing records to standard error.
(import "wasi_snapshot_preview1" "clock_time_get" (func $clock (param i32 i64 i32) (result i32)))
(import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))

;; Below 64: arguments of WASI calls. From 64: texts. From 1024: the times as JSON. From 32768: the batch sizes.
(memory (export "memory") 1)

(func $now (result i64)
  (drop (call $clock (i32.const 1) (i64.const 1) (i32.const 0)))
  (i64.load (i32.const 0)))

;; Writes from an address up to the first zero byte.
(func $send (param $text i32)
  (local $end i32)
  (local.set $end (local.get $text))
  (loop $scan (br_if $scan (i32.load8_u (local.tee $end (i32.add (local.get $end) (i32.const 1))))))
  (loop $rest
    (i32.store (i32.const 8) (local.get $text))
    (i32.store (i32.const 12) (i32.sub (local.get $end) (local.get $text)))
    (if (call $write (i32.const 2) (i32.const 8) (i32.const 1) (i32.const 16)) (then unreachable))
    (br_if $rest (i32.lt_u (local.tee $text (i32.add (local.get $text) (i32.load (i32.const 16)))) (local.get $end)))))

;; Writes a number's digits, and gives the address after them.
(func $digits (param $at i32) (param $number i64) (result i32)
  (if (i64.ge_u (local.get $number) (i64.const 10))
    (then (local.set $at (call $digits (local.get $at) (i64.div_u (local.get $number) (i64.const 10))))))
  (i64.store8 (local.get $at) (i64.add (i64.const 48) (i64.rem_u (local.get $number) (i64.const 10))))
  (i32.add (local.get $at) (i32.const 1)))
