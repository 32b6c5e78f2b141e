//! Where optimized code came from: the instruction behind each piece of it, and the calls that were left as calls.

use cranelift_entity::EntityRef;
use tierup_backend::clif::SourceLoc;
use tierup_bytecode::BytecodeOffset;
use tierup_vm::{Code, FrameInfo, Gc, OptimizedSite};

use crate::{Anchors, InlineId, Site};

const OFFSET_BITS: u32 = 20;

/// Why a call was not inlined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    /// The call has reached more than one function.
    ManyCallees,
    TurnedOff,
    NeverRan,
    OtherRealm,
    Coroutine,
    TooDeep,
    TooManyArguments,
    Recursive,
    /// Other calls in the same function run far more often.
    Rare,
    /// In instructions.
    TooLarge {
        size: usize,
        limit: usize,
    },
    /// The caller has had all the inlining that it may.
    BudgetSpent,
}

/// A call that optimized code makes. They are noted under the `profile` setting.
#[derive(Clone, Copy)]
pub struct KeptCall {
    pub site: FrameInfo,
    pub callee: Option<Gc<Code>>,
    pub refusal: Refusal,
}

impl Site {
    /// What [`Anchors::frames_at`] takes. A site that does not fit has no location.
    pub(crate) fn location(self) -> SourceLoc {
        let bits = u32::try_from(self.function.index() << OFFSET_BITS | self.offset.index()).ok();
        bits.filter(|_| self.offset.0 < 1 << OFFSET_BITS).map_or(SourceLoc::default(), SourceLoc::new)
    }
}

impl Anchors {
    /// The frames at a source location of the machine code, innermost first.
    pub fn frames_at(&self, location: u32) -> Vec<FrameInfo> {
        let function = InlineId::new((location >> OFFSET_BITS) as usize);
        self.frames_from(Site { function, offset: BytecodeOffset(location % (1 << OFFSET_BITS)) })
    }

    fn frames_from(&self, site: Site) -> Vec<FrameInfo> {
        let sites = std::iter::successors(Some(site), |site| self.callers[site.function]);
        sites.map(|site| FrameInfo { code: self.functions[site.function], offset: site.offset }).collect()
    }

    /// Each word that the code may put in its frame to say where it is, with the frames that it stands for.
    pub fn frames_by_site_word(&self) -> impl Iterator<Item = (usize, Vec<FrameInfo>)> {
        let word = |place: &OptimizedSite| std::ptr::from_ref(place) as usize + 1;
        self.sites.iter().map(move |(site, place)| (word(place), self.frames_from(*site)))
    }
}
