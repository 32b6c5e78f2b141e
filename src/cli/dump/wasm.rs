//! The stages of a WebAssembly module. Nothing is run, since compiling needs no feedback.

use anyhow::{Context, Result, bail, ensure};
use tierup_backend::Backend;
use tierup_bytecode::Source;
use tierup_wasm::listing::{self, TextMap};

use super::page::{Page, Place};
use super::{Args, Stage};

pub fn dump(args: &Args, page: &mut Page) -> Result<()> {
    ensure!(!args.feedback, "WebAssembly gathers no feedback");
    ensure!(args.after.is_empty(), "WebAssembly is lowered in one pass, so --after does not apply");
    let module = crate::cli::wasm::load(&args.file)?;
    let text = std::fs::read_to_string(&args.file).ok().filter(|text| !text.starts_with('\0'));
    let text = text.as_deref().map(|text| text.trim_start_matches('\u{feff}'));
    // Only a line feed ends a line of this format, and the blanks keep every byte where it is.
    let source = Source::new("", text.unwrap_or_default().replace('\r', " ").replace(['\u{2028}', '\u{2029}'], "   "));
    let stage = match args.stage {
        Stage::Tokens => {
            ensure!(args.function.is_none(), "the tokens of a WebAssembly module come whole, without --function");
            let text = text.context("a binary module has no tokens; its stages are bytecode, ir, clif and asm")?;
            listing::tokens(text).into_iter().for_each(|(span, kind)| page.token(&source, span, kind));
            return Ok(());
        }
        Stage::Ast => bail!("a WebAssembly module has no syntax tree; its stages are bytecode, ir, clif and asm"),
        Stage::Bytecode => listing::Stage::Instructions,
        Stage::Ir => listing::Stage::Lowered,
        Stage::Clif | Stage::Asm => listing::Stage::Compiled(args.form()),
    };
    let map = text.map(|text| TextMap::new(&module, text));
    for (name, lines) in module.listings(&Backend::new(args.engine.settings()?), stage, |name| args.is_wanted(name))? {
        page.heading(&name, None);
        page.lines(lines, |origin| {
            let place = match &map {
                Some(map) => Place::on_line(&source, map.line(origin.offset)?, 1),
                None if args.stage == Stage::Bytecode => return None,
                None => Place::at_offset(origin.offset),
            };
            Some(place.within(None, origin.inlined.as_deref()))
        });
    }
    Ok(())
}
