//! The stages of JavaScript that need no run: tokens, syntax trees and bytecode.

use std::rc::Rc;

use anyhow::{Result, anyhow};
use tierup::host::modules::{Format, format};
use tierup_backend::Line;
use tierup_bytecode::{CompileError, CompileOptions, FunctionInfo, Source, StackLimit};
use tierup_syntax::{Arena, FunctionRecord, Goal, Names};

use super::page::{Page, Place};
use super::{Args, Stage};

/// How much of the main thread's stack the front end may use.
const STACK_BYTES: usize = 4 << 20;
const TOP_LEVEL: &str = "(top level)";
const ANONYMOUS: &str = "(anonymous)";

struct Dump<'a> {
    source: Rc<Source>,
    format: Format,
    options: CompileOptions<'static>,
    args: &'a Args,
    page: &'a mut Page,
}

pub fn dump(args: &Args, page: &mut Page) -> Result<()> {
    let text = tierup::read_source(&args.file, args.engine.encoding.unwrap_or_default())?;
    let check_regexp = tierup_builtins::LIBRARY.check_regexp;
    let options = CompileOptions { check_regexp, ..CompileOptions::new(StackLimit::below_here(STACK_BYTES)) };
    let source = Source::new(args.file.to_string_lossy(), text);
    let mut dump = Dump { source, format: format(&args.file), options, args, page };
    let dumped = match args.stage {
        Stage::Tokens => dump.tokens(),
        Stage::Ast => dump.trees(),
        _ => dump.bytecode(),
    };
    dumped.map_err(|error| {
        let (line, column) = dump.source.line_column(error.position);
        anyhow!("{}:{line}:{column}: {error}", dump.source.name)
    })
}

impl Dump<'_> {
    fn goal(&self) -> Goal<'static> {
        match self.format {
            Format::Module => Goal::Module,
            Format::CommonJs => Goal::FunctionBody { parameters: &[] },
            Format::Json | Format::Unstated => Goal::Script,
        }
    }

    /// Adds a function's section. Each line may have a position in the source.
    fn section(&mut self, name: &str, start: u32, lines: impl Iterator<Item = (Option<u32>, String)>) {
        self.page.heading(name, Some(self.source.line_column(start)));
        let lines = lines.map(|(origin, text)| Line { origin, text });
        self.page.lines(lines, |position| Some(Place::in_source(&self.source, position)));
    }

    /// Visits the tree of the file, then that of each function within it.
    fn each_tree(
        &mut self,
        mut visit: impl FnMut(
            &mut Self,
            &str,
            std::ops::Range<u32>,
            &tierup_syntax::ast::Code,
            &Names,
        ) -> Result<(), CompileError>,
    ) -> Result<(), CompileError> {
        let (source, mut names) = (self.source.clone(), Names::default());
        let mut pending: Vec<Option<Rc<FunctionRecord>>> = vec![None];
        while let Some(record) = pending.pop() {
            let (arena, goal) = (Arena::new(), record.as_deref().map_or(self.goal(), Goal::Function));
            let code = tierup_syntax::parse(&source.text, goal, &mut names, &arena, self.options)?;
            let name =
                record.as_ref().map_or(TOP_LEVEL, |record| record.head.name.map_or(ANONYMOUS, |name| names.text(name)));
            let span = record.as_ref().map_or(0..source.text.len() as u32, |record| record.head.start..record.end);
            visit(self, name, span, &code, &names)?;
            pending.extend(code.functions.iter().rev().cloned().map(Some));
        }
        Ok(())
    }

    fn tokens(&mut self) -> Result<(), CompileError> {
        let tokens = tierup_syntax::tokens(&self.source.text, self.goal(), self.options)?;
        self.each_tree(|dump, name, span, _, _| {
            if dump.args.function.as_deref().unwrap_or(TOP_LEVEL) == name {
                let first = tokens.partition_point(|token| token.span.start < span.start);
                for token in tokens[first..].iter().take_while(|token| token.span.start < span.end) {
                    dump.page.token(&dump.source, token.span.start..token.span.end, &format!("{:?}", token.kind));
                }
            }
            Ok(())
        })
    }

    fn trees(&mut self) -> Result<(), CompileError> {
        self.each_tree(|dump, name, span, code, names| {
            if dump.args.is_wanted(name) {
                dump.section(
                    name,
                    span.start,
                    tierup_syntax::print(code, names, dump.options.stack_limit)?.into_iter(),
                );
            }
            Ok(())
        })
    }

    fn bytecode(&mut self) -> Result<(), CompileError> {
        let (source, options) = (self.source.clone(), self.options);
        let file = match self.format {
            Format::Module => tierup_bytecode::compile_module(source, options)?.function,
            Format::CommonJs => tierup_bytecode::compile_function_body(source, &[], options)?,
            Format::Json | Format::Unstated => tierup_bytecode::compile_script(source, options)?,
        };
        let mut pending: Vec<(Rc<FunctionInfo>, &str)> = vec![(file, TOP_LEVEL)];
        while let Some((function, unnamed)) = pending.pop() {
            let (bytecode, name) = (function.compile(options)?, function.display_name().to_string());
            let name = if name.is_empty() { unnamed } else { &name };
            if self.args.is_wanted(name) {
                let lines = bytecode.lines().into_iter();
                let lines = lines.map(|(offset, text)| (offset.map(|it| bytecode.positions[it.index()]), text));
                self.section(name, function.span.start, lines);
            }
            pending.extend(bytecode.functions.into_iter().rev().map(|inner| (inner, ANONYMOUS)));
        }
        Ok(())
    }
}
