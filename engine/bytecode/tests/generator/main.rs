//! The code that the generator emits. What it then does is tested by running it, in `tests/js/language`.

use std::cell::Cell;
use std::rc::Rc;

use tierup_bytecode::{
    Access, Bytecode, CompileErrorKind, CompileOptions, FunctionInfo, Instruction, Source, StackLimit, compile_script,
};

/// Every function of a script, outermost first, each checked against the generator's guarantees.
fn compile(text: &str) -> Vec<(Rc<FunctionInfo>, Bytecode)> {
    let options = CompileOptions::new(StackLimit::below_here(1 << 20));
    let mut pending = vec![compile_script(Source::new("test", text), options).unwrap()];
    let mut compiled = Vec::new();
    while let Some(function) = pending.pop() {
        let bytecode = function.compile(options).unwrap();
        bytecode.verify().unwrap_or_else(|problem| panic!("{problem}\n{bytecode}"));
        pending.extend(bytecode.functions.iter().rev().cloned());
        compiled.push((function, bytecode));
    }
    compiled
}

/// The names of the instructions of a script's first function.
fn outline(text: &str) -> String {
    compile(text)[1].1.instructions.iter().map(Instruction::name).collect::<Vec<_>>().join(" ")
}

/// How a script's last function reads the variables around it.
fn outer_reads(text: &str) -> Vec<Access> {
    let (_, bytecode) = compile(text).pop().unwrap();
    let access = |instruction| if let Instruction::GetOuter { access, .. } = instruction { Some(access) } else { None };
    bytecode.instructions.into_iter().filter_map(access).collect()
}

#[test]
fn a_counting_loop_has_no_moves_and_one_branch() {
    assert_eq!(
        outline("function f(n) { let sum = 0; for (let i = 0; i < n; i++) sum += i * 2; return sum }"),
        "LoadInt LoadInt JumpIfLess Loop MulInt Add Increment JumpIfLess Return"
    );
}

#[test]
fn conditions_become_branches() {
    assert_eq!(
        outline("function f(a) { return a == null || typeof a === 'string' && !(0 < a) ? 1 : a }"),
        "JumpIfNullish JumpIfType JumpIfGreaterInt LoadInt Return Return"
    );
}

#[test]
fn an_operand_is_copied_only_if_a_later_one_assigns_to_it() {
    assert_eq!(outline("function f(a, b) { return a + (b = 1) }"), "LoadInt Add Return");
    assert_eq!(outline("function f(a, b) { return a + (a = 1) }"), "Move LoadInt Add Return");
}

#[test]
fn a_var_is_cleared_only_if_it_can_be_read_first() {
    assert_eq!(outline("function f(a) { var b = a; return b }"), "Move Return");
    assert_eq!(outline("function f(a) { if (a) var b = a; return b }"), "LoadSpecial JumpIfFalse Move Return");
}

#[test]
fn only_scopes_with_captured_variables_are_allocated() {
    assert!(!outline("function f(a) { { let b = a; g(() => 1, b) } }").contains("NewScope"));
    assert_eq!(outline("function f(a) { { let b = a; g(() => b) } }").matches("NewScope").count(), 1);
}

#[test]
fn closures_check_only_bindings_that_may_be_uninitialized() {
    assert_eq!(outer_reads("{ const a = 1; () => a }"), [Access::SET_ONCE]);
    assert_eq!(outer_reads("{ () => a; const a = 1 }"), [Access::SET_ONCE | Access::CHECKED]);
    assert_eq!(outer_reads("{ let a = 1; function f() { return a } a++ }"), [Access::CHECKED]);
}

#[test]
fn a_var_is_set_once_if_one_assignment_runs_at_most_once() {
    assert_eq!(outer_reads("function f() { var a; a = 1; () => a }"), [Access::SET_ONCE]);
    for body in
        ["var a = 1; a = 2", "while (g()) var a = g()", "for (var a of g());", "var a; () => a = 1", "var a; eval('')"]
    {
        assert_eq!(outer_reads(&format!("function f() {{ {body}; () => a }}")), [Access::empty()], "{body}");
    }
}

#[test]
fn dense_cases_use_a_table() {
    assert!(outline("function f(a) { switch (a) { case 1: case 2: case 5: g() } }").starts_with("Switch "));
    assert!(!outline("function f(a) { switch (a) { case 1: case 2: case 1e6: g() } }").contains("Switch"));
}

#[test]
fn arguments_are_tied_to_parameters_only_where_that_shows() {
    let is_tied = |body| outline(&format!("function f(a) {{ {body} }}")).contains("NewScope");
    assert!(!is_tied("return a + arguments[arguments.length - 1]") && !is_tied("return g.apply(this, arguments)"));
    // The program's own `apply` could write to it.
    assert!(is_tied("g.apply(this, arguments); return a"));
    assert!(
        is_tied("a = 1; return arguments[0]") && is_tied("arguments[0] = 1; return a") && is_tied("g(arguments); a")
    );
}

#[test]
fn loops_keep_one_entry_when_a_coroutine_resumes_within_them() {
    let text = "async function* f(a) { for await (const [b, ...c] of a) { await using d = b; \
                while (c) try { a = a + (yield* c) } finally { if (yield) continue } } }";
    assert_eq!(compile(text)[1].1.instructions[0].name(), "TakeNewTarget");
}

#[test]
fn functions_assigned_to_properties_are_shown_by_path_and_stay_anonymous() {
    let (function, _) = compile("Shape.prototype.area = function () {}").remove(1);
    assert_eq!((function.name.to_string(), function.display_name().to_string()), (String::new(), "Shape.area".into()));
}

#[test]
fn errors_name_the_callee_as_the_source_does() {
    for (marked, name) in [
        ("x = ^f(1)", Some("f")),
        ("a.b.^c ()", Some("a.b.c")),
        ("a().^b()", Some("(intermediate value).b")),
        ("^new a.B", Some("a.B")),
        ("a^[0]()", None),
    ] {
        let source = Source::new("test", marked.replace('^', ""));
        assert_eq!(source.callee_at(marked.find('^').unwrap() as u32).as_deref(), name);
    }
}

#[test]
fn the_code_for_a_name_does_not_grow_with_the_objects_that_are_searched_for_it() {
    let size = |depth, body| compile(&format!("{} {body}", "with (0)".repeat(depth)))[0].1.instructions.len();
    assert_eq!(size(30, "a") - size(30, "0"), size(10, "a") - size(10, "0"));
}

#[test]
fn parsing_and_generating_long_text_can_each_be_interrupted() {
    for text in ["a = 1;".repeat(15_000), format!("[{}]", "a, 1, ".repeat(15_000))] {
        // Each stage looks once in this much text.
        for passing_polls in 0..=2 {
            let polls = Cell::new(0);
            let is_interrupted = &|| polls.replace(polls.get() + 1) >= passing_polls;
            let options = CompileOptions { is_interrupted, ..CompileOptions::new(StackLimit::below_here(1 << 20)) };
            let error = compile_script(Source::new("test", &*text), options).err().map(|error| error.kind);
            assert_eq!(error, (passing_polls < 2).then_some(CompileErrorKind::Interrupted));
        }
    }
}
