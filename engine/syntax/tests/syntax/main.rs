//! The parser through its public interface. What programs then do is tested by running them, in `tests/js/language`.

use tierup_syntax::scope::Use;
use tierup_syntax::{
    Arena, Error, ErrorKind, Goal, LineColumn, LineIndex, Names, Options, StackLimit, Text, TokenKind, parse, print,
    tokens, wtf8_from_utf16,
};

fn options() -> Options<'static> {
    let check_regexp = |_: &[u16], flags: &[u16]| if flags.len() > 1 { Err("bad flags".to_owned()) } else { Ok(()) };
    Options { check_regexp, ..Options::new(StackLimit::below_here(512 << 10)) }
}

fn tree(source: &[u8], goal: Goal<'_>) -> Result<String, Error> {
    let (mut names, arena) = (Names::default(), Arena::new());
    let code = parse(source, goal, &mut names, &arena, options())?;
    Ok(print(&code, &names, options().stack_limit)?.into_iter().map(|(_, line)| line + "\n").collect())
}

#[test]
fn operators_bind_by_precedence() {
    let expected =
        "Assign\n  a\n  Or\n    b\n    Add\n      1\n      Power\n        2\n        Power\n          3\n          c\n";
    assert_eq!(tree(b"a = b || 1 + 2 ** 3 ** c", Goal::Script).unwrap(), expected);
}

/// Each `^` marks where the error must be reported.
#[test]
fn early_errors_name_their_place_even_in_functions_that_are_never_called() {
    for marked in [
        "let a; { var ^a }",
        "{ { var a } let ^a }",
        "({ a ^= 1 })",
        "[^a + 1] = b",
        "^continue",
        "a: { ^continue a }",
        "class A { m() { this.^#x } }",
        "class A { x = ^arguments }",
        "(a, ^a) => 0",
        "function g(a = 1) { ^'use strict' }",
        "function g() { ^'\\01'; 'use strict' }",
        "async function g(a = ^await 1) {}",
        "a ^?? b || c",
        "^/a/gg",
        "`^\\u{110000}`",
        "1^_",
        "^/* open",
    ] {
        let source = format!("function outer() {{ function inner() {{ {marked}\n}} }}");
        let error = tree(source.replace('^', "").as_bytes(), Goal::Script).expect_err(marked);
        assert_eq!(
            (error.kind, Some(error.position as usize)),
            (ErrorKind::Syntax, source.find('^')),
            "{marked}: {error}"
        );
    }
}

#[test]
fn html_comments_and_await_depend_on_the_goal() {
    assert_eq!(tree(b"--> a\nawait <!-- b", Goal::Script).unwrap(), "await\n");
    assert!(tree(b"--> a", Goal::Module).is_err());
    assert_eq!(tree(b"await a", Goal::Module).unwrap(), "Await\n  a\n");
}

#[test]
fn only_variables_that_inner_functions_use_are_captured() {
    let source = b"function f(a, b, c) { return b + (() => function (b) { { let c; c } return a + b }) }";
    let (mut names, arena) = (Names::default(), Arena::new());
    let script = parse(source, Goal::Script, &mut names, &arena, options()).unwrap();
    let function = parse(source, Goal::Function(&script.functions[0]), &mut names, &arena, options()).unwrap();
    let captured = function.scope.variables.iter().filter(|variable| variable.uses.contains(Use::CAPTURED));
    assert_eq!(captured.map(|variable| names.text(variable.name)).collect::<Vec<_>>(), ["a"]);
}

#[test]
fn parsing_a_function_does_not_read_the_functions_within_it_again() {
    let source = "function f() { return () => inner; function g() { inner } }";
    let (mut names, arena) = (Names::default(), Arena::new());
    let script = parse(source.as_bytes(), Goal::Script, &mut names, &arena, options()).unwrap();
    let spoiled = source.replace("inner", "@@@@@");
    let function = parse(spoiled.as_bytes(), Goal::Function(&script.functions[0]), &mut names, &arena, options());
    assert_eq!(function.unwrap().functions.len(), 2);
}

#[test]
fn arrow_functions_in_parameters_do_not_take_exponential_time() {
    let source = format!("{}0{}", "(a = ".repeat(40), ") => 0".repeat(40));
    let roomy = Options { stack_limit: StackLimit::below_here(1500 << 10), ..options() };
    let functions =
        parse(source.as_bytes(), Goal::Script, &mut Names::default(), &Arena::new(), roomy).unwrap().functions;
    assert_eq!(functions.len(), 1);
}

#[test]
fn deep_nesting_is_refused() {
    for open in [
        "(",
        "[",
        "{",
        "x={a:",
        "-",
        "a=",
        "a?a:",
        "a**",
        "if(a)",
        "new ",
        "function f(){",
        "class A extends ",
        "var [",
        "`${",
    ] {
        let source = if open == "var [" { "var ".to_owned() + &"[".repeat(100_000) } else { open.repeat(100_000) };
        assert_eq!(tree(source.as_bytes(), Goal::Script).unwrap_err().kind, ErrorKind::Limit, "{open}");
    }
}

#[test]
fn every_prefix_of_a_program_parses_or_fails_within_its_text() {
    let source = "#!x\nlabel: for (let [a, {b = 0x1Fn, ...c}] of `é${/[/]\\//u}\\u{1F600}`) class \\u0041 { static #p = \
                  async (...r) => await r?.[.5e-3] /* \u{2028} */; *['\\x41\\\n']() { yield* 𐐀 } }";
    for end in 0..=source.len() {
        if let Err(error) = tree(&source.as_bytes()[..end], Goal::Script) {
            assert!(error.position as usize <= end, "{end}: {error}");
        }
    }
}

#[test]
fn words_end_at_the_first_byte_that_cannot_be_in_one() {
    for byte in (b'!'..=b'~').filter(|byte| byte.is_ascii_alphanumeric() || b"$_".contains(byte)) {
        for length in 1..20 {
            let word = format!("w{}", char::from(byte).to_string().repeat(length));
            let source = format!("{word}[{word}`a`/{word}]^{{{word}:{word}}}");
            let all = tokens(source.as_bytes(), Goal::Script, options()).unwrap();
            let words = all.iter().filter(|token| token.kind == TokenKind::Identifier);
            assert_eq!(words.map(|token| token.span.of(source.as_bytes())).collect::<Vec<_>>(), [word.as_bytes(); 5]);
        }
    }
}

#[test]
fn lone_surrogates_survive_in_source_text() {
    let units = [0xD800, 0x61, 0xD83D, 0xDE00, 0xDC00];
    assert_eq!(Text(&wtf8_from_utf16(units)).utf16().collect::<Vec<_>>(), units);
}

#[test]
fn columns_count_utf16_units_after_any_line_terminator() {
    let source = format!("a\r\nb\rc\u{2028}{}😀x", "é".repeat(2000));
    let place = LineIndex::new(source.as_bytes()).locate(source.as_bytes(), source.len() as u32 - 1);
    assert_eq!(place, LineColumn { line: 4, column: 2003 });
}
