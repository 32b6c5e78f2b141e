;; Times a preloaded module's `run` under Wasmtime's command line, and returns the first call's results for it to print.
;; The harness fills in the words in capitals. Wasmtime compiles everything first, so there is no warm-up to wait for.
;; It follows the import of $run, and records.wat.
(data (i32.const 64) "\1etierup {\"record\":\"iterating\"}\n")
(data (i32.const 128) "\1etierup {\"record\":\"first\"}\n")
(data (i32.const 192) "\1etierup {\"record\":\"done\",\"began_ms\":0,\"iterations_ns\":[")
(data (i32.const 256) "],\"batches\":[")
(data (i32.const 320) "]}\n")

(func $comma (param $at i32) (result i32)
  (i32.store8 (local.get $at) (i32.const 44))
  (i32.add (local.get $at) (i32.const 1)))

(func (export "run") (result RESULT_TYPES)
  (local $start i64) (local $last i64) (local $spent i64) (local $batch i64) (local $left i64)
  (local $taken i32) (local $times i32) (local $batches i32)
  (call $send (i32.const 64))
  (local.set $start (call $now))
  (call $run)
  (local.set $last (i64.sub (call $now) (local.get $start)))
  (call $send (i32.const 128))
  (local.set $times (call $digits (i32.const 1024) (local.get $last)))
  (local.set $batches (call $digits (i32.const 32768) (local.tee $batch (i64.const 1))))

  (loop $sample
    (if (i64.lt_u (local.get $last) (i64.const SAMPLE_NS))
      (then (local.set $batch (i64.shl (local.get $batch) (i64.const 1)))))
    (local.set $left (local.get $batch))
    (local.set $start (call $now))
    (loop $iteration
      (block $discard (call $run) (br $discard))
      (br_if $iteration (i64.ne (local.tee $left (i64.sub (local.get $left) (i64.const 1))) (i64.const 0))))
    (local.set $last (i64.sub (call $now) (local.get $start)))
    (local.set $times (call $digits (call $comma (local.get $times)) (i64.div_u (local.get $last) (local.get $batch))))
    (local.set $batches (call $digits (call $comma (local.get $batches)) (local.get $batch)))
    (br_if $sample
      (i32.and
        (i32.lt_u (local.tee $taken (i32.add (local.get $taken) (i32.const 1))) (i32.const 1000))
        (i64.lt_u (local.tee $spent (i64.add (local.get $spent) (local.get $last))) (i64.const SLICE_NS)))))

  (call $send (i32.const 192))
  (call $send (i32.const 1024))
  (call $send (i32.const 256))
  (call $send (i32.const 32768))
  (call $send (i32.const 320)))
