//! The time zone rules: the library's own, but for the step from a local time to instants.
//!
//! The library gets that step wrong around some transitions, such as New York's on 14 March 2021. Here it is derived
//! from the step the other way. So whatever starts from a local time must be given [`ZONES`].

use std::borrow::Cow;

use temporal_rs::provider::{
    COMPILED_TZ_PROVIDER as RULES, CandidateEpochNanoseconds, EpochNanosecondsAndOffset, GapEntryOffsets, TimeZoneId,
    TimeZoneProvider, TransitionDirection, UtcOffsetSeconds,
};
use temporal_rs::unix_time::EpochNanoseconds;
use timezone_provider::TimeZoneProviderError;
use timezone_provider::provider::IsoDateTime;

const SECOND: i128 = 1_000_000_000;
/// No offset is this large, and no zone changes its offset twice in two days.
const DAY: i128 = 86_400 * SECOND;

type Result<T> = std::result::Result<T, TimeZoneProviderError>;

pub(crate) struct Zones;
pub(crate) const ZONES: &Zones = &Zones;

impl TimeZoneProvider for Zones {
    fn candidate_nanoseconds_for_local_epoch_nanoseconds(
        &self,
        id: TimeZoneId,
        local: IsoDateTime,
    ) -> Result<CandidateEpochNanoseconds> {
        let local = local.as_nanoseconds().0;
        let offset_at = |instant| RULES.transition_nanoseconds_for_utc_epoch_nanoseconds(id, instant);
        let with_offset_at = |instant| -> Result<_> {
            let offset = offset_at(instant)?;
            let ns = EpochNanoseconds(local - i128::from(offset.0) * SECOND);
            Ok((EpochNanosecondsAndOffset { ns, offset }, offset_at(ns.0)? == offset))
        };
        Ok(match (with_offset_at(local - DAY)?, with_offset_at(local + DAY)?) {
            ((before, true), (after, true)) if before != after => CandidateEpochNanoseconds::Two([before, after]),
            ((only, true), _) | (_, (only, true)) => CandidateEpochNanoseconds::One(only),
            ((before, false), (after, false)) => {
                let transition = RULES.get_time_zone_transition(id, after.ns.0, TransitionDirection::Next)?;
                CandidateEpochNanoseconds::Zero(GapEntryOffsets {
                    offset_before: before.offset,
                    offset_after: after.offset,
                    transition_epoch: transition.unwrap_or(before.ns),
                })
            }
        })
    }

    fn get(&self, name: &[u8]) -> Result<TimeZoneId> {
        RULES.get(name)
    }

    fn identifier(&self, id: TimeZoneId) -> Result<Cow<'_, str>> {
        RULES.identifier(id)
    }

    fn canonicalized(&self, id: TimeZoneId) -> Result<TimeZoneId> {
        RULES.canonicalized(id)
    }

    fn transition_nanoseconds_for_utc_epoch_nanoseconds(&self, id: TimeZoneId, at: i128) -> Result<UtcOffsetSeconds> {
        RULES.transition_nanoseconds_for_utc_epoch_nanoseconds(id, at)
    }

    fn get_time_zone_transition(
        &self,
        id: TimeZoneId,
        from: i128,
        direction: TransitionDirection,
    ) -> Result<Option<EpochNanoseconds>> {
        RULES.get_time_zone_transition(id, from, direction)
    }
}
