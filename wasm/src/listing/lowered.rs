//! The stack language of [`crate::lower::ir`] as text.

use tierup_backend::Line;

use super::instructions::spell;
use crate::lower::ir::{Access, Body, Call, Label, Op, Place};
use crate::module::ModuleInfo;
use crate::types::Kind;

pub(super) fn lines(module: &ModuleInfo, body: &Body<'_>) -> Vec<Line> {
    let (params, declared) = (body.params, body.declared_locals);
    let heading =
        format!("{params} parameters, {} locals, {} temporaries", declared - params, body.locals.len() - declared);
    let ops = body.ops.iter().zip(&body.positions).map(|(op, position)| match op {
        Op::Bind(label) => Line::plain(format!("{}:", name(label))),
        _ => Line { origin: Some(position.0), text: format!("    {}", operation(module, body, op)) },
    });
    [Line::plain(heading)].into_iter().chain(ops).collect()
}

fn name(label: &Label) -> String {
    format!("L{}", label.0)
}

fn kind(kind: &Kind) -> String {
    format!("{kind:?}").to_lowercase()
}

fn access(verb: &str, Access { kind: ty, bytes, signed }: &Access, place: &Place) -> String {
    let width =
        if *bytes == ty.bytes() { String::new() } else { format!("{}{}", 8 * bytes, if *signed { "_s" } else { "" }) };
    let place = match place {
        Place::Memory(offset) => format!("memory+{offset}"),
        Place::Context(offset, region) => format!("context+{} ({region:?})", offset.0),
        Place::Pointer(offset, region) => format!("pointer+{offset} ({region:?})"),
    };
    format!("{}.{verb}{width} {place}", kind(ty))
}

fn operation(module: &ModuleInfo, body: &Body<'_>, op: &Op<'_>) -> String {
    match op {
        Op::Block(label) => format!("block {}", name(label)),
        Op::If { otherwise, end } => format!("if else={} end={}", name(otherwise), name(end)),
        Op::Loop(label, _) => format!("loop {}", name(label)),
        Op::EndLoop(label) => format!("end_loop {}", name(label)),
        Op::Bind(label) => name(label),
        Op::Br(label) => format!("br {}", name(label)),
        Op::BrIf(label) => format!("br_if {}", name(label)),
        Op::BrTable(range) => {
            format!("br_table {}", body.targets(range).iter().map(name).collect::<Vec<_>>().join(" "))
        }
        Op::Return => "return".to_owned(),
        Op::Trap(why) => format!("trap {why:?}"),
        Op::TrapIf(why) => format!("trap_if {why:?}"),
        Op::Throw => "throw".to_owned(),
        Op::Call(Call { callee, is_tail, handler, .. }) => {
            let callee = callee.map_or("(reference)".to_owned(), |it| module.label(it).name.escape_debug().to_string());
            let handler = handler.map_or(String::new(), |label| format!(" catch={}", name(&label)));
            format!("{} {callee}{handler}", if *is_tail { "return_call" } else { "call" })
        }
        Op::TableFunction(table, _) => format!("table_function context+{}", table.0),
        Op::Drop => "drop".to_owned(),
        Op::Select => "select".to_owned(),
        Op::LocalGet(local) => format!("local.get {}", local.0),
        Op::LocalSet(local) => format!("local.set {}", local.0),
        Op::LocalTee(local) => format!("local.tee {}", local.0),
        Op::Const(Kind::I32, bits) => format!("i32.const {}", *bits as i32),
        Op::Const(Kind::F32, bits) => format!("f32.const {:?}", f32::from_bits(*bits as u32)),
        Op::Const(Kind::F64, bits) => format!("f64.const {:?}", f64::from_bits(*bits)),
        Op::Const(ty, bits) => format!("{}.const {bits:#x}", kind(ty)),
        Op::Type(_) => "address type".to_owned(),
        Op::ContextAddress(offset) => format!("address context+{}", offset.0),
        Op::Address { memory, offset, bytes } => {
            format!("checked_address context+{} offset={offset} bytes={bytes}", memory.0)
        }
        Op::Load(how, place) => access("load", how, place),
        Op::Store(how, place) => access("store", how, place),
        Op::Copy => "memory.copy".to_owned(),
        Op::Fill => "memory.fill".to_owned(),
        Op::Numeric(operator) => spell(operator),
        Op::Runtime { arguments, .. } => format!("runtime arguments={arguments}"),
    }
}
