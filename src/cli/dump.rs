//! `tierup dump`

use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitCode;
use std::rc::Rc;

use anyhow::{Result, anyhow, ensure};
use tierup::host::modules::{Format, format};
use tierup_bytecode::{CompileError, CompileOptions, FunctionInfo, Source, StackLimit};
use tierup_syntax::{Arena, FunctionRecord, Goal, Names};

use super::options::EngineArgs;

/// How much of the main thread's stack the front end may use.
const STACK_BYTES: usize = 4 << 20;
const TOP_LEVEL: &str = "(top level)";
const ANONYMOUS: &str = "(anonymous)";

#[derive(Clone, Copy, clap::ValueEnum)]
enum Stage {
    /// Each token, with its line and column
    Tokens,
    /// The syntax tree and the variables of each function
    Ast,
    /// The bytecode of each function
    Bytecode,
    /// The optimizer's IR of each function that runs, with the feedback from running the program
    Ir,
    /// The same as Cranelift's IR; with `--tier baseline`, the baseline compiler's
    Clif,
    /// The same as machine instructions
    Asm,
}

#[derive(clap::Args)]
pub struct Args {
    stage: Stage,
    /// A script, a CommonJS file or a module
    file: PathBuf,
    /// Print only the functions of this name
    #[arg(long, value_name = "NAME")]
    function: Option<String>,
    #[command(flatten)]
    engine: EngineArgs,
}

struct Dump<'a> {
    source: Rc<Source>,
    format: Format,
    options: CompileOptions,
    wanted: Option<&'a str>,
    text: String,
}

impl Args {
    pub fn run(self) -> Result<ExitCode> {
        if super::wasm::is_module(&self.file) {
            let part: fn(&tierup_backend::Listing) -> &str = match self.stage {
                Stage::Clif => |listing| &listing.clif,
                Stage::Asm => |listing| &listing.assembly,
                _ => anyhow::bail!("a WebAssembly module has only the stages clif and asm"),
            };
            return super::print(
                super::wasm::listings(&self.file, self.function.as_deref(), &self.engine, part)?.as_bytes(),
            );
        }
        let text = tierup::read_source(&self.file, self.engine.encoding.unwrap_or_default())?;
        let check_regexp = tierup_builtins::LIBRARY.check_regexp;
        let mut dump = Dump {
            source: Source::new(self.file.to_string_lossy(), text),
            format: format(&self.file),
            options: CompileOptions {
                stack_limit: StackLimit::below_here(STACK_BYTES),
                check_regexp,
                debuggable: false,
            },
            wanted: self.function.as_deref(),
            text: String::new(),
        };
        let mut list = |stage| self.compiled(stage).map(|text| dump.text = text).map(Ok);
        let dumped = match self.stage {
            Stage::Tokens => dump.tokens(),
            Stage::Ast => dump.trees(),
            Stage::Bytecode => dump.bytecode(),
            Stage::Ir => list(tierup_tiers::Stage::Ir)?,
            Stage::Clif => list(tierup_tiers::Stage::Clif)?,
            Stage::Asm => list(tierup_tiers::Stage::Assembly)?,
        };
        dumped.map_err(|error| anyhow!("{}:{}: {error}", dump.source.name, dump.place(error.position)))?;
        if let Some(name) = dump.wanted {
            ensure!(!dump.text.is_empty(), "{} has no function named {name}", dump.source.name);
        }
        super::print(dump.text.as_bytes())
    }

    /// Runs the program, then compiles the functions that ran.
    fn compiled(&self, stage: tierup_tiers::Stage) -> Result<String> {
        self.engine.with_engine(Vec::new(), |engine| {
            let recorder = tierup_tiers::Recorder::install(engine.vm());
            engine.run_file(&self.file)?;
            let is_wanted = |label: &tierup_backend::FunctionLabel| {
                self.function.as_deref().is_none_or(|name| *name == *label.name)
            };
            let listings = recorder.listings(engine.vm(), stage, is_wanted)?;
            let sections =
                listings.iter().map(|(it, text)| format!("function {} at {}:{}\n{text}", it.name, it.line, it.column));
            Ok(sections.collect::<Vec<_>>().join("\n"))
        })
    }
}

// Writing to a string cannot fail, so those results are dropped below.
impl Dump<'_> {
    fn place(&self, position: u32) -> String {
        let (line, column) = self.source.line_column(position);
        format!("{line}:{column}")
    }

    fn goal(&self) -> Goal<'static> {
        match self.format {
            Format::Module => Goal::Module,
            Format::CommonJs => Goal::FunctionBody { parameters: &[] },
            Format::Json | Format::Unstated => Goal::Script,
        }
    }

    /// Starts a function's section, if it is wanted.
    fn heading(&mut self, name: &str, position: u32) -> bool {
        let is_wanted = self.wanted.is_none_or(|wanted| wanted == name);
        if is_wanted {
            let (gap, place) = (if self.text.is_empty() { "" } else { "\n" }, self.place(position));
            let _ = writeln!(self.text, "{gap}function {name} at {place}");
        }
        is_wanted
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
            if dump.wanted.unwrap_or(TOP_LEVEL) == name {
                let first = tokens.partition_point(|token| token.span.start < span.start);
                for token in tokens[first..].iter().take_while(|token| token.span.start < span.end) {
                    let (place, kind) = (dump.place(token.span.start), format!("{:?}", token.kind));
                    let text = dump.source.slice(token.span.start..token.span.end).to_string();
                    let _ = writeln!(dump.text, "{place:<9} {kind:<15} {}", text.replace('\n', "\\n"));
                }
            }
            Ok(())
        })
    }

    fn trees(&mut self) -> Result<(), CompileError> {
        self.each_tree(|dump, name, span, code, names| {
            if dump.heading(name, span.start) {
                dump.text += &tierup_syntax::print(code, names, dump.options.stack_limit)?;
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
            let (bytecode, name) = (function.compile(options.stack_limit.0)?, function.display_name().to_string());
            if self.heading(if name.is_empty() { unnamed } else { &name }, function.span.start) {
                let _ = write!(self.text, "{bytecode}");
            }
            pending.extend(bytecode.functions.into_iter().rev().map(|inner| (inner, ANONYMOUS)));
        }
        Ok(())
    }
}
