;; Sightglass's `bench` imports, for Wasmtime's command line. It follows records.wat.
(data (i32.const 64) "\1etierup {\"record\":\"span\",\"began_ms\":0,\"ns\":")
(data (i32.const 128) "}\n")
(global $start (mut i64) (i64.const 0))

(func (export "start") (global.set $start (call $now)))

(func (export "end")
  (drop (call $digits (i32.const 1024) (i64.sub (call $now) (global.get $start))))
  (call $send (i32.const 64))
  (call $send (i32.const 1024))
  (call $send (i32.const 128)))
