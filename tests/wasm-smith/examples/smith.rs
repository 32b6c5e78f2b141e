//! Answers each run of random bytes on standard input with a module, which is empty if the bytes make none. Both
//! follow their length, as four little-endian bytes.
//!
//! A module uses only what tierup runs, has canonical NaNs, exports everything else, and keeps its fuel in its last
//! global.

use std::io::{self, Read, Write};

use arbitrary::{Result, Unstructured};
use wasm_smith::{Config, InstructionKind as Kind, InstructionKinds, MemoryOffsetChoices, Module};

const FUEL: u32 = 200;
const MEMORY_BYTES: u32 = 2 << 16;

/// Each module has only some kinds of instruction, so that the rarer ones meet.
fn configure(random: &mut Unstructured) -> Result<Config> {
    let mut kinds = vec![Kind::Variable, Kind::Parametric];
    for kind in
        [Kind::Numeric, Kind::Control, Kind::Memory, Kind::Vector, Kind::Reference, Kind::Aggregate, Kind::Table]
    {
        let share = if matches!(kind, Kind::Numeric | Kind::Control) { 7 } else { 4 };
        kinds.extend(random.ratio(share, 8)?.then_some(kind));
    }
    let simd_enabled = kinds.contains(&Kind::Vector);
    Ok(Config {
        allowed_instructions: InstructionKinds::new(&kinds),
        canonicalize_nans: true,
        export_everything: true,
        // Most modules that may trap do so within a few instructions.
        disallow_traps: random.ratio(2, 3)?,
        allow_start_export: random.ratio(1, 8)?,
        max_imports: if random.ratio(1, 8)? { 3 } else { 0 },
        simd_enabled,
        relaxed_simd_enabled: simd_enabled && random.ratio(1, 4)?,
        gc_enabled: kinds.contains(&Kind::Aggregate),
        exceptions_enabled: random.ratio(1, 2)?,
        threads_enabled: random.ratio(1, 4)?,
        memory64_enabled: random.ratio(1, 4)?,
        compact_imports_enabled: false,
        wide_arithmetic_enabled: false,
        min_types: 2,
        max_types: 6,
        min_funcs: 1,
        max_funcs: 3,
        max_instructions: 120,
        min_globals: 2,
        max_globals: 6,
        max_tags: 2,
        min_memories: kinds.contains(&Kind::Memory).into(),
        max_memories: 2 * usize::from(kinds.contains(&Kind::Memory)),
        max_memory32_bytes: MEMORY_BYTES.into(),
        max_memory64_bytes: MEMORY_BYTES.into(),
        memory_max_size_required: true,
        memory_offset_choices: MemoryOffsetChoices(96, 3, 1),
        max_data_segments: 2,
        max_tables: 2,
        max_table_elements: 20,
        table_max_size_required: true,
        max_element_segments: 2,
        max_elements: 6,
        const_expr_fuel: 6,
        limit_arrays_in_const_exprs: true,
        ..Config::default()
    })
}

fn generate(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut random = Unstructured::new(bytes);
    let mut module = Module::new(configure(&mut random).ok()?, &mut random).ok()?;
    module.ensure_termination(FUEL).ok()?;
    Some(module.to_bytes())
}

fn main() -> io::Result<()> {
    let (mut input, mut output, mut length) = (io::stdin().lock(), io::stdout().lock(), [0; 4]);
    while input.read_exact(&mut length).is_ok() {
        let mut bytes = vec![0; u32::from_le_bytes(length) as usize];
        input.read_exact(&mut bytes)?;
        let module = generate(&bytes).unwrap_or_default();
        output.write_all(&[&(module.len() as u32).to_le_bytes()[..], &module].concat())?;
        output.flush()?;
    }
    Ok(())
}
