//! The programs that can be generated. In a template, `$` and a letter stands for an expansion of that letter's rule.
//!
//! Every program ends: loops count with a variable that nothing else assigns, and a function's `next` is the function
//! declared before it. The other names that templates use come from `prelude.js`.

pub struct Rule {
    pub letter: u8,
    /// Expanding it goes one level deeper.
    pub nests: bool,
    /// What shrinking may replace it with.
    pub least: Option<&'static str>,
    /// The first never nests, if the rule does.
    pub templates: &'static [&'static str],
}

const fn nesting(letter: u8, least: &'static str, templates: &'static [&'static str]) -> Rule {
    Rule { letter, nests: true, least: Some(least), templates }
}

const fn flat(letter: u8, least: Option<&'static str>, templates: &'static [&'static str]) -> Rule {
    Rule { letter, nests: false, least, templates }
}

pub fn rule(letter: u8) -> &'static Rule {
    RULES.iter().find(|rule| rule.letter == letter).expect("each letter in a template has a rule")
}

#[rustfmt::skip]
static RULES: &[Rule] = &[
    flat(b'P', None, &[
        "const inner = (next => $F)(same);\nconst middle = (next => $F)(inner);\nconst outer = (next => $F)(middle);\n\
         repeat(30, i => outer($u, $u, $u));\n$H$H$H$H",
        "$G$G$G$G$G$G",
    ]),
    // Arithmetic that stays within int32 while it warms up, and then meets ever stranger operands.
    flat(b'G', Some(""), &[
        "strain((a, b, c) => $Z, $w, $w, $w);\n",
        "strain((a, b, c) => ($Z) $b $k, $w, $w, $w);\n",
        "strain((a, b, c) => { const x = $Z; return $Y ? x : $Z; }, $w, $w, $w);\n",
        "strain((a, b, c) => { int32[b & 7] = $Z; return int32[$Z & 7] + integers[$Z]; }, $w, $w, $w);\n",
        "strain((a, b, c) => { for (let i = $Z & 3; i $r 6; i += $s) { if ($Y) a = $Z; c = (c + uint8[i $B $k]) | 0; } return [a, c]; }, $w, $w, $w);\n",
        "strain((a, b, c) => { for (let i = 5; i >= 0; i -= $s) { b = $Z; if (i $c a) c = $Z; } return [b, c]; }, $w, $w, $w);\n",
        "strain((a, b, c) => a $c $k && b $c a ? [$Z, integers[a], text.charCodeAt(b)] : $Z, $w, $w, $w);\n",
    ]),
    flat(b'w', Some("1"), &["1", "2", "12", "720", "720", "3", "-6"]),
    flat(b'k', Some("1"), &["0", "1", "2", "3", "-1", "-2", "8", "24", "31", "32", "255", "65536", "2147483647", "-2147483648"]),
    flat(b'b', Some("|"), &["|", "&", "^", "<<", ">>", ">>>"]),
    flat(b'r', Some("<"), &["<", "<="]),
    flat(b's', Some("1"), &["1", "2"]),
    flat(b'a', Some("a"), &["a", "b", "c", "a", "b", "$k"]),
    nesting(b'Y', "true", &["$a $c $a", "$Z $c $Z", "$Z", "$Z $c $k", "1 / $Z < 0"]),
    nesting(b'Z', "1", &[
        "$a", "$a", "($a $B $a)", "($a / $a)", "($a % $a)", "($Z $B $Z)", "($Z $B $Z)", "($Z + $Z)", "($Z - $Z)", "($Z * $Z)",
        "($Z $B $k)", "($Z $b $k)", "($Z | 0)", "($Z >>> 0)", "(- $Z)", "(~ $Z)", "($Y ? $Z : $Z)", "Math.$m($Z)",
        "Math.min($Z, $Z)", "Math.max($Z, $k)", "Math.imul($Z, $Z)", "(+($Y))", "uint32[$a & 7]", "int8[$a & 7]",
    ]),
    // A function.
    flat(b'F', Some("next"), &[
        "function (a, b, c) { $D\n $S\n $X\n $S\n $S\n return $R; }",
        "function (a, b, c) { 'use strict'; $D\n $S\n $X\n $S\n return $R; }",
        "(a, b, c) => { $D\n $S\n $X\n return $R; }",
        "(a, b, c) => { $D $X return [z, $E]; }",
        "(a, b = 2, ...rest) => { let c = rest.length ? rest[0] : 1; $D\n $S\n $X\n return $R; }",
        "function (a, b, c) { $D\n $S\n $X\n arguments[0] = $E; return [a, arguments.length, arguments[1]]; }",
        "function (a, b, c) { $D\n $X\n for (let i = 0; i < 20; i++) { x = short(x); $S\n if (i == 17) hook(); }\n return $R; }",
        "function (a, b, c) { $D\n $X\n for (let i = 0; i < 16; i++) { x = $N; y = $N; $S }\n return $R; }",
    ]),
    flat(b'D', None, &["let x = $n, y = $n, z = $n; const i = 1;", "var x = a, y = b, z = $L; const i = 2;"]),
    // The call that keeps the inner functions in use.
    flat(b'X', Some(""), &[
        "z = next(a, b, c);", "note(next($N, $v, $v));", "if (a !== 3) z = next($v, $N);", "z = next(x, $N, a)?.[0];",
        "try { z = next(a, $N, $v); } catch { y++; }", "z = next($N, b, $v, 1); $S",
    ]),
    flat(b'R', Some("0"), &["[x, y, z, a, $E]", "[a, b, c, x, y, z]", "[$N, y, z]", "(note(z), $N)"]),
    // A phase: a change, and calls that meet it.
    flat(b'H', Some(""), &[
        "repeat(3, i => outer($U, $u, $u));\nrepeat(16, i => outer($u, $u, $u));\n",
        "repeat(16, i => outer($U, $U, $U));\n",
        "repeat(16, i => outer($u, $U, $u));\n",
        "change(() => { $M });\nrepeat(16, i => outer($u, $u, $u));\n",
        "change(() => { $M });\nchange(() => { $M });\nchange(() => { $M });\nrepeat(16, i => outer($u, $u));\n",
        "armed = () => { $M $M };\nrepeat(16, i => outer($u, $u, $u));\n",
        "armed = () => { $M $M };\nrepeat(4, i => outer(hooked, $u, hooked));\n",
    ]),
    // A usual argument, and an unusual one.
    flat(b'u', Some("1"), &["i", "i & 3", "1", "i - 5", "i * 3", "i + 0.5", "7", "i << 20"]),
    flat(b'U', Some("1"), &["$L", "$l", "$l", "$u", "i % 2 ? $L : $u", "i > 12 ? $l : i", "2147483640 + i", "-2147483640 - i"]),
    flat(b'n', Some("0"), &["0", "1", "2", "3", "-1", "5", "31", "255", "1000", "0.5", "1.5"]),
    flat(b'l', Some("0"), &[
        "-0", "NaN", "Infinity", "-Infinity", "2147483647", "-2147483648", "2147483648", "4294967295", "4294967296", "-1",
        "1073741824", "65536", "46341", "9007199254740991", "1e21", "-0.5", "0.49999999999999994", "5e-324", "32", "0",
    ]),
    flat(b'L', Some("0"), &[
        "$n", "$l", "undefined", "null", "true", "false", "''", "'a'", "'7'", "'\\u20ac'", "'p'", "3n", "hooked", "$O",
        "$A", "same",
    ]),
    flat(b'V', Some("x"), &["x", "y", "z", "a", "b", "c", "x", "y", "counter", "shared"]),
    flat(b'v', Some("a"), &["$V", "a", "b", "x", "i", "$n", "$n", "setting", "fixed"]),
    flat(b'O', Some("first"), &["first", "second", "third", "point", "derived", "objects[i & 3]", "objects[a & 3]"]),
    flat(b'o', Some("first"), &["first", "second", "third", "point", "derived", "parent", "Point.prototype"]),
    flat(b'K', Some("p"), &["p", "q", "p", "q", "r", "inherited", "sum"]),
    flat(b'A', Some("integers"), &["integers", "doubles", "holey", "mixed"]),
    flat(b'T', Some("int32"), &["int32", "uint8", "int8", "uint32", "clamped", "float32", "float64", "tracking"]),
    flat(b'I', Some("0"), &["i", "a", "0", "1", "i & 3", "a & 7", "i + 1", "i - 1", "b % 5", "x & 3", "8", "-1"]),
    flat(b'B', Some("+"), &["+", "-", "*", "+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", ">>>"]),
    flat(b'c', Some("<"), &["<", "<=", ">", ">=", "==", "!=", "===", "!=="]),
    flat(b'm', Some("abs"), &["abs", "floor", "ceil", "round", "trunc", "sqrt", "sign", "fround", "clz32", "sin", "log"]),
    flat(b't', Some("number"), &["number", "string", "object", "undefined", "function", "boolean", "bigint"]),
    // A condition.
    nesting(b'C', "true", &[
        "$v $c $v", "$N $c $N", "$E $c $E", "$E", "!$v", "!($C)", "$C && $C", "$C || $C", "typeof $v == '$t'", "i == 2",
        "$v == null", "$v === undefined", "'$K' in $O", "($I) in $A", "$O instanceof Point", "Array.isArray($v)",
        "Object.is($N, -0)", "Number.isInteger($E)", "isNaN($N)", "$O.hasOwnProperty('$K')", "map.has($v)",
    ]),
    // An expression that is a number until something changes.
    nesting(b'N', "0", &[
        "$v", "$v", "$v", "($v $B $v)", "($N $B $N)", "($N $B $N)", "($N $B $N)", "($N $B $n)", "($N $B $l)", "(($N $B $N) | 0)",
        "(($N + $N + $N) >>> 0)", "(- $N)", "(+ $E)", "(~ $N)", "$V++", "(--$V)", "($V $B= $N)", "(($N) ** 2)", "Math.$m($N)",
        "Math.min($N, $N)", "Math.max($N, $N, $v)", "Math.imul($N, $N)", "Math.pow($N, $n)", "($C ? $N : $N)", "$O.$K",
        "$O.$K", "$O.$K++", "$A[$I]", "$A[$I]", "$T[$I]", "$T[$I]", "$A.length", "$T.length", "text.length",
        "text.charCodeAt($I)", "view.getInt16($I, true)", "view.getUint32($I)", "next($N, $N, $N)", "next($N)", "hook($N)",
        "$O.method($N)", "callee($N, $N)", "$A.indexOf($N)", "new Point($N, $N).sum", "({ p: $N, q: $N }).$K",
        "[$N, $N][$I]", "parseInt($N)", "Number($E)", "(() => $N)()", "map.size",
    ]),
    nesting(b'E', "0", &[
        "$v", "$L", "$N", "$N", "$N", "$N", "($C)", "($E + $E)", "($E && $E)", "($E || $E)", "($E ?? $E)", "($C ? $E : $E)",
        "($E, $E)", "(typeof $E)", "($V = $E)", "('' + $N)", "text[$I]", "text.charAt($I)", "text.slice($I, $I)",
        "String.fromCharCode($N)", "String($E)", "$O[keys[$I]]", "($v)?.$K", "({ p: $E, q: $E })", "({ ...$O, r: $E })",
        "[$E, $E]", "[...$A]", "new Point($E, $E)", "new Derived($E)", "$A.pop()", "$A.at($I)", "$A.includes($E)",
        "$A.slice($I)", "$A.map(z => $E)", "$A.filter(z => $C)", "$A.reduce((y, z) => $N, 0)", "$A.some(z => $C)",
        "map.get($v)", "next.call($O, $E, $E)", "next.apply(null, [$E, $E])", "next(...[$E, $E])", "callee.bind(null, $E)($E)",
        "$O.method?.($E)", "(delete $O.r)",
    ]),
    nesting(b'S', "", &[
        "$V = $v;", "$V++;", "$V = $N;", "$V = $N;", "$V = $E;", "$V $B= $N;", "$S $S", "$S $S", "$S $S $S", "note($E);",
        "$O.$K = $N;", "$O.$K = $E;", "$O.$K $B= $N;", "$O[keys[$I]] = $N;", "$A[$I] = $N;", "$A[$I] = $E;", "$A[$I] $B= $N;",
        "$T[$I] = $N;", "$T[$I] $B= $N;", "view.setInt16($I, $N);", "$A.push($N);", "map.set($v, $E);", "hook();",
        "$V = next($v, $v, $v);", "[x, y] = [y, x];", "[x, y = 4] = $A;", "({ p: x, q: z = 1 } = $O);",
        "if ($C) { $S }", "if ($C) { $S } else { $S }", "if ($C) return $E;", "if ($v === 9) throw $E;",
        "for (let i = 0; i < 3; i++) { $S $J $S }", "for (let i = 3; i >= 0; i--) { $S }",
        "for (let i = 0; i < $T.length && i < 9; i++) { $V $B= $T[i]; $S }",
        "for (let i = 0; i < $A.length && i < 6; i++) { $V $B= $A[i]; $S }",
        "{ let turns = 0; do { $S $J } while (++turns < 2); }",
        "{ let turns = 0; for (z of $A) { if (++turns > 3) break; $S $J } }", "for (const key in $O) { z = key; $J }",
        "for (z of (function* () { yield $N; try { yield $E; } finally { y++; } })()) { $S $J }",
        "switch ($N) { case 0: $S case 1: $S break; case 'a': case 3: $S break; default: $S }",
        "try { $S } catch (error) { z = error?.name; $S }", "try { $S } finally { $S }",
        "try { $S fail($N); $S } catch { $S }",
        "{ const box = { p: $N, q: $E }; $S box.p $B= $N; $S y = box.p; if ($C) z = box; }",
        "{ const pair = [$N, $N]; $S pair[0] = $N; $S y = pair[0] + pair[1]; }",
        "{ const made = new Point($N, $N); $S made.q = $N; x = made.sum; }",
        "{ let kept = $N; const bump = by => kept += by; $S bump($N); $S y = kept; }",
        "{ const before = $O.$K; $S y = before + $O.$K; }",
        "{ const later = []; for (let i = 0; i < 2; i++) later.push(() => i + x); $S z = later[0]() + later[1](); }",
    ]),
    // A way out of a loop.
    flat(b'J', Some(""), &["", "if ($v $c $v) break;", "if ($v $c $v) continue;", "try { if (a & 1) continue; } finally { y++; }"]),
    // A change to something that compiled code may have assumed.
    flat(b'M', Some(""), &[
        "$o.$K = $L;", "$o.$K = $l;", "$o.added = 1;", "delete $o.$K;", "Object.freeze($o);", "Object.preventExtensions($o);",
        "Object.defineProperty($o, '$K', { get() { return counter++; }, set(value) { note(value); } });",
        "Object.defineProperty($o, '$K', { get() { throw 3; } });", "Object.defineProperty($o, '$K', { writable: false });",
        "Object.setPrototypeOf($o, { inherited: 9, r: 8, method: same });", "Object.setPrototypeOf($o, null);",
        "$o.method = value => -value;", "Object.prototype.$K = $L;", "objects[1] = new Proxy(first, {});", "objects[2] = $L;",
        "first = { q: 1, p: 2, method: same };", "callee = (a, b) => b;", "callee = Math.max;", "callee = fail;", "callee = $L;",
        "setting = $L;", "counter = $l;", "shared = $L;", "text = 'wide \\u20ac' + text;", "text = '';",
        "$A[1] = $L;", "$A[2] = $l;", "delete $A[1];", "$A.length = 1;", "$A.length = 12;", "$A[40] = 1;", "Object.freeze($A);",
        "Object.defineProperty($A, 0, { get() { return counter++; } });", "Object.setPrototypeOf($A, [9, 9, 9, 9, 9, 9, 9, 9]);",
        "Array.prototype[1] = 42;", "Object.prototype[3] = 43;", "integers = doubles;", "integers = uint8;",
        "Array.prototype[Symbol.iterator] = function* () { yield 5; };", "Array.prototype.push = same;",
        "Object.getPrototypeOf([].values()).next = () => ({ done: true });",
        "$T.buffer.transfer();", "view.buffer.transfer();", "tracking.buffer.resize(4);", "tracking.buffer.resize(256);",
        "int32 = float64;", "uint8 = integers;", "uint32.fill(-1);", "float64.fill(NaN);",
        "Object.defineProperty($T, 'length', { value: 2 });", "Math.$m = same;", "Math.min = Math.max;",
        "String.prototype.charCodeAt = same;", "Number.prototype.$K = 6;", "Map.prototype.get = same;",
        "Object.defineProperty(Point, Symbol.hasInstance, { value: () => true });", "Object.setPrototypeOf(Derived, Array);",
        "Object.defineProperty(globalThis, 'setting', { get: () => counter++ });", "gc();", "throw 4;",
    ]),
];
