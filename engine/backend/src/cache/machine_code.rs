//! Machine code in a form that holds no address, so that another process can install it.

use cranelift_codegen::binemit::Reloc;
use cranelift_module::{FuncId, ModuleReloc, ModuleRelocTarget};
use serde::{Deserialize, Serialize};

use crate::metadata::Tables;
use crate::{CodeMetadata, Compiled, Job, Tier};

/// A `UserExternalName` of this namespace is an address that [`Compiled::link`] fills in.
pub const SYMBOL_NAMESPACE: u32 = 1;

const KINDS: [Reloc; 4] = [Reloc::Abs8, Reloc::X86PCRel4, Reloc::X86CallPCRel4, Reloc::Arm64Call];

#[derive(Serialize, Deserialize)]
enum Destination {
    User { namespace: u32, index: u32 },
    LibraryCall(String),
    Within(u32),
}

#[derive(Serialize, Deserialize)]
struct Relocation {
    offset: u32,
    /// An index into [`KINDS`].
    kind: usize,
    destination: Destination,
    addend: i64,
}

/// A [`Compiled`] that has not been linked.
#[derive(Serialize, Deserialize)]
pub struct Relocatable<'a> {
    bytes: &'a [u8],
    alignment: u64,
    relocations: Vec<Relocation>,
    tables: Tables,
}

impl Compiled {
    /// `None` if it has a relocation of a kind that is not kept.
    pub fn relocatable(&self) -> Option<Relocatable<'_>> {
        let convert = |&ModuleReloc { offset, kind, ref name, addend }| {
            let destination = match *name {
                ModuleRelocTarget::User { namespace, index } => Destination::User { namespace, index },
                ModuleRelocTarget::LibCall(call) => Destination::LibraryCall(call.to_string()),
                ModuleRelocTarget::FunctionOffset(_, offset) => Destination::Within(offset),
                ModuleRelocTarget::KnownSymbol(_) => return None,
            };
            Some(Relocation { offset, kind: KINDS.iter().position(|&known| known == kind)?, destination, addend })
        };
        let relocations = self.relocations.iter().map(convert).collect::<Option<_>>()?;
        Some(Relocatable {
            bytes: &self.bytes,
            alignment: self.alignment,
            relocations,
            tables: self.metadata.tables.clone(),
        })
    }

    /// Fills in the symbols of [`SYMBOL_NAMESPACE`], each of which is an index into `addresses`.
    pub fn link(&mut self, addresses: &[u64]) {
        self.relocations.retain(|relocation| {
            let ModuleRelocTarget::User { namespace: SYMBOL_NAMESPACE, index } = relocation.name else { return true };
            assert_eq!(relocation.kind, Reloc::Abs8, "a symbol that is not colocated is a whole word");
            let address = addresses[index as usize].wrapping_add_signed(relocation.addend);
            self.bytes[relocation.offset as usize..][..8].copy_from_slice(&address.to_le_bytes());
            false
        });
    }
}

impl Relocatable<'_> {
    pub fn into_compiled(self, job: Job) -> Option<Compiled> {
        let convert = |Relocation { offset, kind, destination, addend }| {
            let name = match destination {
                Destination::User { namespace, index } => ModuleRelocTarget::User { namespace, index },
                Destination::LibraryCall(name) => ModuleRelocTarget::LibCall(name.parse().ok()?),
                Destination::Within(offset) => ModuleRelocTarget::FunctionOffset(FuncId::from_u32(0), offset),
            };
            Some(ModuleReloc { offset, kind: *KINDS.get(kind)?, name, addend })
        };
        let tier = job.tier.unwrap_or(Tier::Baseline);
        Some(Compiled {
            bytes: self.bytes.to_vec(),
            alignment: self.alignment,
            relocations: self.relocations.into_iter().map(convert).collect::<Option<_>>()?,
            metadata: CodeMetadata::from_tables(job.function, tier, self.bytes.len(), self.tables),
            target: job.target,
        })
    }
}
