//! Showing entities as they were between two received rows.

use sheaf_ecs::World;

use super::link::Link;
use crate::Result;
use crate::components::original_of;
use crate::protocol::Catalogue;
use crate::protocol::access::Access;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scope {
    All,
    Unpredicted,
}

/// Writes the values that the interpolated components had at the tick that the clock shows.
pub(super) fn show(world: &mut World, link: &Link, catalogue: &Catalogue, scope: Scope) -> Result {
    let moment = link.clock.shown;
    let mut present = Vec::new();
    for (local, replica) in link.mirror.copies() {
        let samples = &replica.samples;
        let Some(newest) = samples.back() else { continue };
        if scope == Scope::Unpredicted && newest.row.get(catalogue.predicted).is_some() {
            continue;
        }
        // After a restore, the id may be another entity's until the next tick arrives.
        if original_of(world, local) != Some(replica.id) {
            continue;
        }
        let next = samples.partition_point(|sample| sample.tick as f64 <= moment);
        let before = &samples[next.saturating_sub(1)];
        let after = samples.get(next).unwrap_or(before);
        for part in newest.row.iter() {
            let kind = &catalogue.kinds[usize::from(part.kind)];
            let (Some(blend), Access::Component(access)) = (&kind.blend, &kind.access) else {
                continue;
            };
            let blended;
            let value: &[u8] = match (before.row.get(part.kind), after.row.get(part.kind)) {
                (Some(from), Some(to)) if from != to => {
                    let fraction =
                        (moment - before.tick as f64) / (after.tick - before.tick) as f64;
                    blended = blend(from, to, fraction as f32)?;
                    &blended
                }
                (from, to) => from.or(to).unwrap_or(&part.value),
            };
            let value = link.mirror.translate(kind, value)?;
            present.clear();
            if access.read(world, local, &mut present)? && present != *value {
                access.overwrite(world, local, &value)?;
            }
        }
    }
    Ok(())
}
