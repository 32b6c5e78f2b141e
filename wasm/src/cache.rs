//! Keeps a module's machine code in the code cache: whatever earlier runs compiled, at the best tier that they reached.
//!
//! Compiled code holds three kinds of address: of helpers, of operations and of types. Under a cache, [`relocate`] turns
//! each into a symbol before Cranelift sees it. Type ids depend on what the process has loaded before, and stay
//! constants by being part of the key.

#![forbid(unsafe_code)]

use std::collections::BTreeSet;
use std::sync::Arc;

use cranelift_codegen::ir::{self, InstBuilder, InstructionData, Opcode, types};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use tierup_backend::cache::{Records, Relocatable, SYMBOL_NAMESPACE};
use tierup_backend::{Backend, Code, Compiled, Tier};

use crate::compiler::{Request, Trampolines};
use crate::lower::ir::{Body, InlinedPosition, LoopId, Op, Position};
use crate::module::{FuncIndex, ModuleInfo};
use crate::runtime::native::{self, Helpers, Origin};
use crate::types::{DefinedType, Signature};

/// A constant that is only good in this process.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum Address {
    Function(u64),
    Type(u64),
}

/// An [`Address`] as any process of this executable can find it.
#[derive(Clone, Copy, Serialize, Deserialize)]
enum Symbol {
    /// A function of this executable, by its distance from [`anchor`].
    Function(i64),
    /// One of the module's types, by its index.
    Type(u32),
    /// The type of the exceptions of one of its tags.
    Exception(u32),
}

/// What must be done for a piece of code before it can run. It is empty without a cache.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Links {
    symbols: Vec<Symbol>,
    /// For each signature that it calls, the index of a type that has it.
    callees: BTreeSet<u32>,
}

#[derive(Serialize, Deserialize)]
struct Record<'a> {
    function: u32,
    tier: Tier,
    entry: Option<u32>,
    links: Links,
    /// The offset and the caller of each [`InlinedPosition`].
    inlined: Vec<(u32, u32)>,
    #[serde(borrow)]
    code: Relocatable<'a>,
}

fn anchor() -> u64 {
    Helpers::run_operation.address as u64
}

impl Symbol {
    fn address(self, module: &ModuleInfo) -> u64 {
        match self {
            Symbol::Function(distance) => anchor().wrapping_add_signed(distance),
            Symbol::Type(index) => module.types[index as usize].address(),
            Symbol::Exception(tag) => DefinedType::exception(module.tags[tag as usize].params()).address(),
        }
    }
}

fn signature_of(module: &ModuleInfo, index: u32) -> Option<&'static Signature> {
    module.types[index as usize].signature
}

/// What relocating needs to look up in a module, which is gathered once.
pub(crate) struct TypeIndex {
    by_address: FxHashMap<u64, Symbol>,
    by_signature: FxHashMap<usize, u32>,
}

impl TypeIndex {
    fn new(module: &ModuleInfo) -> TypeIndex {
        let indices = 0..module.types.len() as u32;
        let with_signature = |index| Some((std::ptr::from_ref(signature_of(module, index)?).addr(), index));
        let by_signature = indices.clone().filter_map(with_signature).collect();
        let symbols = indices.map(Symbol::Type).chain((0..module.tags.len() as u32).map(Symbol::Exception));
        TypeIndex { by_address: symbols.map(|symbol| (symbol.address(module), symbol)).collect(), by_signature }
    }
}

/// The calls of helpers: nothing else is called at a constant address.
fn helpers(function: &ir::Function) -> impl Iterator<Item = (ir::Value, Address)> {
    let (dfg, layout) = (&function.dfg, &function.layout);
    let insts = layout.blocks().flat_map(|block| layout.block_insts(block));
    insts.filter(|&inst| dfg.insts[inst].opcode() == Opcode::CallIndirect).filter_map(|call| {
        let callee = dfg.inst_args(call)[0];
        let InstructionData::UnaryImm { imm, .. } = dfg.insts[dfg.value_def(callee).inst()?] else { return None };
        Some((callee, Address::Function(imm.bits() as u64)))
    })
}

/// Replaces each helper and each of `addresses` in `function`, which was made from `body`, with a symbol.
pub(crate) fn relocate(
    function: &mut ir::Function,
    module: &ModuleInfo,
    body: &Body<'_>,
    mut addresses: Vec<(ir::Value, Address)>,
) -> Links {
    let types = module.type_index.get_or_init(|| TypeIndex::new(module));
    let callees = body.ops.iter().filter_map(|op| match op {
        Op::Call(call) => Some(types.by_signature[&std::ptr::from_ref(call.signature).addr()]),
        _ => None,
    });
    let (mut links, mut declared) = (Links { symbols: Vec::new(), callees: callees.collect() }, FxHashMap::default());
    addresses.extend(helpers(function));
    for (value, address) in addresses {
        let global = *declared.entry(address).or_insert_with(|| {
            let name = ir::UserExternalName::new(SYMBOL_NAMESPACE, links.symbols.len() as u32);
            links.symbols.push(match address {
                Address::Function(bits) => Symbol::Function(bits.wrapping_sub(anchor()) as i64),
                Address::Type(bits) => types.by_address[&bits],
            });
            let name = ir::ExternalName::User(function.declare_imported_user_function(name));
            function.create_global_value(ir::GlobalValueData::Symbol {
                name,
                offset: 0.into(),
                colocated: false,
                tls: false,
            })
        });
        let constant = function.dfg.value_def(value).unwrap_inst();
        function.replace(constant).symbol_value(types::I64, global);
    }
    links
}

/// Makes compiled code ready to be installed.
pub(crate) fn link(compiled: &mut Compiled, origin: &Arc<Origin>) {
    let address = |symbol: &Symbol| symbol.address(&origin.module);
    compiled.link(&origin.links.symbols.iter().map(address).collect::<Vec<_>>());
    compiled.set_payload(origin.clone());
}

/// One module's entry in the cache.
pub(crate) struct ModuleCache(Arc<Records>);

impl ModuleCache {
    pub fn open(backend: &Backend, module: &ModuleInfo) -> Option<ModuleCache> {
        if backend.settings().cache.is_empty() || backend.settings().max_tier == Tier::Interpreter {
            return None;
        }
        // This gives exception types their ids now, so that later modules get the same ids on every run.
        module.type_index.get_or_init(|| TypeIndex::new(module));
        let ids: Vec<u8> = module.types.iter().flat_map(|ty| ty.id.0.to_le_bytes()).collect();
        let entry = backend.cache_entry("native", &[module.bytes(), &ids, backend.machine_code_key()?.as_bytes()])?;
        Some(ModuleCache(Records::open(entry)))
    }

    /// Keeps code that has not been linked, in place of any earlier code for its start, or for its loop in its tier.
    pub fn keep(&self, Request { function, tier, entry }: Request, compiled: &Compiled, origin: &Origin) {
        let Some(code) = compiled.relocatable() else { return };
        let inlined = origin.inlined.iter().map(|position| (position.offset, position.caller.0)).collect();
        let (function, entry) = (function.0, entry.map(|id| id.0));
        if let Ok(bytes) =
            postcard::to_allocvec(&Record { function, tier, entry, links: origin.links.clone(), inlined, code })
        {
            let way_in = entry.map_or(0, |offset| u64::from(offset) << 2 | tier as u64);
            self.0.insert(u64::from(function) << 34 | way_in, bytes);
        }
    }

    /// Installs all the code that the entry holds.
    pub fn install(&self, backend: &Backend, module: &Arc<ModuleInfo>) -> Vec<(Request, Code)> {
        let restored = self.0.filter_map(|bytes| restore(backend, module, postcard::from_bytes(bytes).ok()?));
        if !restored.is_empty() {
            native::install_signal_handlers();
        }
        let (requests, batch): (Vec<_>, Vec<_>) = restored.into_iter().unzip();
        requests.into_iter().zip(backend.install(batch).unwrap_or_default()).collect()
    }
}

fn restore(backend: &Backend, module: &Arc<ModuleInfo>, record: Record<'_>) -> Option<(Request, Compiled)> {
    let Record { function, tier, entry, links, inlined, code } = record;
    let request = Request { function: FuncIndex(function), tier, entry: entry.map(LoopId) };
    Trampolines::prepare_entry(backend, module.function_type(request.function).signature()).ok()?;
    for &index in &links.callees {
        Trampolines::prepare_exit(backend, signature_of(module, index)?).ok()?;
    }
    let inlined = inlined.into_iter().map(|(offset, caller)| InlinedPosition { offset, caller: Position(caller) });
    let start = Position(module.body(request.function)?.start);
    let mut compiled = code.into_compiled(request.job(module))?;
    link(&mut compiled, &Arc::new(Origin { module: module.clone(), start, inlined: inlined.collect(), links }));
    Some((request, compiled))
}
