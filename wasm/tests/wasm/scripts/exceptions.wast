;; Exceptions of both forms, thrown often enough that thrower and catcher change tiers.
(module
  (tag $number (param i32 f64))
  (tag $other)
  (func $throw_odd (param i32)
    (if (i32.and (local.get 0) (i32.const 1)) (then (throw $number (local.get 0) (f64.const 0.5)))))
  (func $pass_on (param i32)
    (block $wrong (try_table (catch $other $wrong) (call $throw_odd (local.get 0))) (return))
    (unreachable))
  (func (export "table") (param $n i32) (result i32) (local $sum i32)
    (loop $next
      (block $done
        (block $caught (result i32 f64)
          (try_table (catch $number $caught) (call $pass_on (local.get $n)))
          (br $done))
        (drop)
        (local.set $sum (i32.add (local.get $sum))))
      (br_if $next (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
    (local.get $sum))
  ;; The loop in the clause must keep the exception that it rethrows.
  (func (export "legacy") (param $n i32) (result i32)
    (try $outer (result i32)
      (do
        (try (do (try (do (call $throw_odd (i32.const 7))) (delegate 0)))
          (catch_all
            (loop $next (br_if $next (local.tee $n (i32.sub (local.get $n) (i32.const 1)))))
            (rethrow 0)))
        (i32.const -1))
      (catch $number (drop))))
  (func $trap (unreachable))
  (func (export "trap") (block $caught (try_table (catch_all $caught) (call $trap)))))
(assert_return (invoke "table" (i32.const 2000)) (i32.const 1000000))
(assert_return (invoke "legacy" (i32.const 50000)) (i32.const 7))
(assert_trap (invoke "trap") "unreachable")
