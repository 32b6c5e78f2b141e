//! The calls that were not inlined, and the sites that met too many shapes or callees.

use rustc_hash::FxHashMap;
use tierup_optimizer::{KeptCall, Refusal};
use tierup_tiers::inspect::standing;
use tierup_vm::FrameInfo;

use super::Analysis;
use super::model::{Megamorphic, NotInlined};
use super::places::is_users;
use super::symptoms::{MAX_INLINED_CALLEES, callees, source_order};

pub(super) type KeptCalls = FxHashMap<FrameInfo, KeptCall>;

fn why(refusal: Refusal) -> String {
    let text = match refusal {
        Refusal::TooLarge { size, limit } => {
            return format!(
                "it has {size} instructions, and the limit here is {limit}; move its rare paths to another function"
            );
        }
        Refusal::ManyCallees => "the call reaches several functions",
        Refusal::TurnedOff => "inlining is turned off",
        Refusal::NeverRan => "it had not run yet",
        Refusal::OtherRealm => "it belongs to another realm",
        Refusal::Coroutine => "generators and async functions are never inlined",
        Refusal::TooDeep => "the caller is itself inlined as deep as inlining goes",
        Refusal::TooManyArguments => "it is given too many arguments",
        Refusal::Recursive => "it is recursive",
        Refusal::Rare => "this call ran far less often than others in its function",
        Refusal::BudgetSpent => "the caller had already taken in as much code as it may",
    };
    text.to_owned()
}

impl Analysis<'_> {
    pub(super) fn kept_calls(&self) -> KeptCalls {
        let calls = self.vm.linked_code().into_iter().flat_map(|code| standing(&code).kept_calls);
        calls.filter(|call| is_users(call.site.code)).map(|call| (call.site, call)).collect()
    }

    pub(super) fn not_inlined(&self, calls: &KeptCalls) -> Vec<NotInlined> {
        let samples =
            |site| [&self.times.sites, &self.times.callees].iter().filter_map(|all| all.get(site)).sum::<u64>();
        let mut ranked: Vec<_> = calls.iter().map(|(site, call)| (samples(site), call)).collect();
        ranked.sort_by_key(|&(samples, call)| (std::cmp::Reverse(samples), source_order(call.site)));
        let describe = |(samples, call): (u64, &KeptCall)| NotInlined {
            place: self.places.of_site(call.site),
            callee: call.callee.map(|code| self.places.name(code)),
            why: why(call.refusal),
            share: self.times.share(samples),
        };
        ranked.into_iter().map(describe).collect()
    }

    pub(super) fn megamorphic(&self) -> Vec<Megamorphic> {
        let sites = self.record.watches.iter().filter(|(site, _)| is_users(site.code)).filter_map(|(&site, watch)| {
            let (op, tallies) = (site.code.linked().op(site.offset), watch.tallies.borrow());
            let (kind, variants) = match op.property_cache() {
                Some(cache) => cache.is_megamorphic.then_some(("property", tallies.len()))?,
                None => Some(("call", callees(&tallies).len())).filter(|call| call.1 > MAX_INLINED_CALLEES)?,
            };
            Some((tallies.iter().map(|tally| tally.count).sum::<u64>(), site, kind, variants))
        });
        let mut sites: Vec<_> = sites.collect();
        sites.sort_by_key(|&(runs, site, ..)| (std::cmp::Reverse(runs), source_order(site)));
        let describe =
            |(runs, site, kind, variants)| Megamorphic { place: self.places.of_site(site), kind, variants, runs };
        sites.into_iter().map(describe).collect()
    }
}
