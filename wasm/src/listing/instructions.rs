//! A function's instructions, with their offsets, spelled as the text format spells them.

use tierup_backend::Line;
use wasmparser::{BlockType, FunctionBody, MemArg, MemArgTarget, Operator};

use crate::module::{FuncIndex, ModuleInfo};

/// Deeper blocks are not indented further, so that the text grows in step with the code.
const DEEPEST_INDENT: usize = 40;
/// The first words of a name that a dot follows.
const PREFIXES: &str = "i32 i64 f32 f64 v128 i8x16 i16x8 i32x4 i64x2 f32x4 f64x2 local global memory table ref struct \
    array data elem any extern i31 atomic rmw rmw8 rmw16 rmw32";

/// Each instruction of a function, with its offset.
pub(super) fn read(module: &ModuleInfo, function: FuncIndex) -> impl Iterator<Item = (Operator<'_>, u32)> {
    let body = FunctionBody::new(module.reader(module.body(function).expect("imports are not listed")));
    let operators = body.get_operators_reader().expect("the module was validated").into_iter_with_offsets();
    operators.map_while(Result::ok).map(|(operator, offset)| (operator, offset as u32))
}

pub(super) fn lines(module: &ModuleInfo, function: FuncIndex) -> Vec<Line> {
    use Operator::*;
    let mut lines = vec![Line::plain(format!("{:?}", module.function_type(function)))];
    let mut depth: usize = 1;
    for (operator, offset) in read(module, function) {
        let continues = matches!(operator, Else | Catch { .. } | CatchAll);
        depth -= usize::from(continues || matches!(operator, End | Delegate { .. }));
        let indent = 2 * depth.min(DEEPEST_INDENT);
        let callee = match operator {
            Call { function_index } | ReturnCall { function_index } | RefFunc { function_index } => {
                format!("  ; {}", module.label(FuncIndex(function_index)).name.escape_debug())
            }
            _ => String::new(),
        };
        let text = format!("{offset:#8x}  {:indent$}{}{callee}", "", spell(&operator));
        lines.push(Line { origin: Some(offset), text });
        let opens = matches!(operator, Block { .. } | Loop { .. } | If { .. } | Try { .. } | TryTable { .. });
        depth += usize::from(continues || opens);
    }
    lines
}

pub(super) fn spell(operator: &Operator<'_>) -> String {
    let (visitor, mut operands) = parts(operator);
    match operator {
        Operator::I32Const { value } => operands = vec![value.to_string()],
        Operator::I64Const { value } => operands = vec![value.to_string()],
        Operator::F32Const { value } => operands = vec![format!("{:?}", f32::from_bits(value.bits()))],
        Operator::F64Const { value } => operands = vec![format!("{:?}", f64::from_bits(value.bits()))],
        Operator::V128Const { value } => operands = vec![format!("{:#034x}", value.i128())],
        _ => {}
    }
    let (mut text, mut is_prefix) = (String::new(), true);
    for word in visitor.trim_start_matches("visit_").trim_start_matches("typed_").split('_') {
        is_prefix &= PREFIXES.split(' ').any(|prefix| prefix == word);
        text.extend([word, if is_prefix { "." } else { "_" }]);
    }
    text.pop();
    operands.iter().filter(|operand| !operand.is_empty()).for_each(|operand| text.extend([" ", operand]));
    text
}

fn memory_operand(MemArg { offset, target, .. }: &MemArg) -> String {
    let (MemArgTarget::Memory(memory) | MemArgTarget::Array(memory)) = target;
    let parts = [(*memory != 0).then(|| memory.to_string()), (*offset != 0).then(|| format!("offset={offset}"))];
    parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
}

fn block_type(ty: &BlockType) -> String {
    match ty {
        BlockType::Empty => String::new(),
        BlockType::Type(result) => format!("(result {result})"),
        BlockType::FuncType(index) => format!("(type {index})"),
    }
}

macro_rules! operand {
    (memarg $value:ident) => {
        memory_operand($value)
    };
    (blockty $value:ident) => {
        block_type($value)
    };
    (targets $value:ident) => {{
        let depths = $value.targets().map_while(Result::ok).chain([$value.default()]);
        depths.map(|depth| depth.to_string()).collect::<Vec<_>>().join(" ")
    }};
    ($other:ident $value:ident) => {
        format!("{:?}", $value)
    };
}

macro_rules! define_parts {
    ($(@$proposal:ident $op:ident $({ $($field:ident: $ty:ty),* })? => $visit:ident ($($arity:tt)*))*) => {
        /// The name of an operator's visitor, which is close to its own, and its immediate operands.
        fn parts(operator: &Operator<'_>) -> (&'static str, Vec<String>) {
            match operator {
                $(Operator::$op $({ $($field),* })? => (stringify!($visit), vec![$($(operand!($field $field)),*)?]),)*
                _ => ("unknown", Vec::new()),
            }
        }
    };
}
wasmparser::for_each_operator!(define_parts);
