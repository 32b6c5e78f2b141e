//! Machine code as text. Jump tables and constants lie among the instructions, so bytes are decoded only where control
//! can arrive.

use std::collections::BTreeSet;

use cranelift_codegen::CompiledCode;
use yaxpeax_arch::{Decoder, LengthedInstruction, U8Reader};

use super::{Architecture, Line};

/// The instructions that control does not pass.
const ENDS: [&str; 7] = ["jmp", "ret", "ud2", "b", "br", "udf", "brk"];
/// How the names of the instructions start whose operand may be a place in the code.
const BRANCHES: [&str; 5] = ["j", "call", "b", "cb", "tb"];

pub(super) fn lines(architecture: Architecture, code: &CompiledCode) -> Vec<Line> {
    let ranges = code.buffer.get_srclocs_sorted();
    let origin = |offset| {
        let range = ranges.get(ranges.partition_point(|range| range.end as usize <= offset))?;
        (range.start as usize <= offset && !range.loc.is_default()).then(|| range.loc.bits())
    };
    let known = code.bb_starts.iter().copied().chain(code.buffer.traps().iter().map(|trap| trap.offset));
    sweep(architecture, code.code_buffer(), known.map(|offset| offset as usize).collect(), origin)
}

/// `entries` are the offsets that control is known to reach other than by a direct jump.
fn sweep(
    architecture: Architecture,
    bytes: &[u8],
    mut entries: BTreeSet<usize>,
    origin: impl Fn(usize) -> Option<u32>,
) -> Vec<Line> {
    let (mut lines, mut offset, mut is_reached) = (Vec::new(), 0, true);
    while offset < bytes.len() {
        is_reached |= entries.contains(&offset);
        let decoded = is_reached.then(|| decode(architecture, &bytes[offset..])).flatten();
        let Some((text, length)) = decoded else {
            let end = entries.range(offset + 1..).next().map_or(bytes.len(), |&next| next).min(offset + 8);
            let data = &bytes[offset..end.min(bytes.len())];
            let words: Vec<_> = data.iter().map(|byte| format!("{byte:#04x}")).collect();
            lines.push(Line::plain(format!("{offset:6x}  .byte {}", words.join(", "))));
            offset += data.len();
            continue;
        };
        let name = text.split(' ').next().unwrap_or_default().to_owned();
        let base = if architecture == Architecture::X86_64 { offset + length } else { offset };
        let text = match relative_operand(&text) {
            Some((before, distance)) => {
                let place = base.wrapping_add_signed(distance);
                entries.extend(BRANCHES.iter().any(|start| name.starts_with(start)).then_some(place));
                format!("{before}{place:x}")
            }
            None => text,
        };
        lines.push(Line { origin: origin(offset), text: format!("{offset:6x}  {text}") });
        is_reached = !ENDS.contains(&&*name);
        offset += length;
    }
    lines
}

/// The first instruction, and its length.
fn decode(architecture: Architecture, bytes: &[u8]) -> Option<(String, usize)> {
    let mut reader = U8Reader::new(bytes);
    match architecture {
        Architecture::X86_64 => {
            let instruction = yaxpeax_x86::long_mode::InstDecoder::default().decode(&mut reader).ok()?;
            Some((instruction.to_string(), instruction.len().to_const() as usize))
        }
        Architecture::Aarch64 => {
            Some((yaxpeax_arm::armv8::a64::InstDecoder::default().decode(&mut reader).ok()?.to_string(), 4))
        }
    }
}

/// Splits `jz $+0x1c` before its last operand, and gives that distance.
fn relative_operand(text: &str) -> Option<(&str, isize)> {
    let (before, distance) = text.split_once('$')?;
    Some((before, isize::from_str_radix(&distance.replacen("0x", "", 1), 16).ok()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn aarch64_branches_lead_past_data() {
        let words: [u32; 7] =
            [0xb400_0080, 0x5400_00a1, 0xd65f_03c0, 0xdead_beef, 0x9100_0400, 0x17ff_fffb, 0x0000_c11f];
        let bytes: Vec<u8> = words.into_iter().flat_map(u32::to_le_bytes).collect();
        let lines = sweep(Architecture::Aarch64, &bytes, BTreeSet::new(), |_| None);
        let texts: Vec<_> = lines.iter().map(|line| &line.text[8..]).collect();
        let data = ".byte 0xef, 0xbe, 0xad, 0xde";
        assert_eq!(texts, ["cbz x0, 10", "b.ne 18", "ret", data, "add x0, x0, #0x1", "b 0", "udf #0xc11f"]);
    }
}
