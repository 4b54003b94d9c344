//! The condition on a resource's changes, and which of those each system has seen, for files.
//!
//! Ticks differ between peers, and only the systems that ask about resources can tell one tick of a
//! resource from another. So a file lists, for each of those systems, the resources that it has seen.

use std::marker::PhantomData;

use super::{Res, System};
use crate::base::error::{Aspect, Result};
use crate::base::memory::Tick;
use crate::base::schema::Value;
use crate::base::schema::codec::Codec;
use crate::base::sort::ColdSort;
use crate::storage::canonical::{Eras, Frame, Legend, Selection, Writer};
use crate::storage::part::{Section, Visit};
use crate::storage::resource::{Resource, ResourceTicks};
use crate::world::World;

/// A run condition that holds if the world has an `R` that [has changed](Res::is_changed) since the
/// condition was last tested.
pub fn resource_changed<R: Resource>() -> impl System<Output = bool> + Send {
    ResourceChanged::<R>(PhantomData)
}

struct ResourceChanged<R>(PhantomData<R>);

impl<R: Resource> System for ResourceChanged<R> {
    type Params<'w> = Option<Res<'w, R>>;
    type Output = bool;

    fn run(&mut self, resource: Self::Params<'_>) -> bool {
        resource.is_some_and(|resource| resource.is_changed())
    }
}

/// Both lists are sorted by name.
struct SeenSection<'w> {
    /// The systems that have asked, with their last runs.
    systems: Vec<(&'w str, Tick)>,
    resources: Vec<(&'w str, ResourceTicks)>,
}

impl World {
    /// The section that comes after those of the parts, since it draws on two of them.
    pub(crate) fn seen_resources<'w>(&'w self, selection: &Selection<'w>) -> Box<dyn Section + 'w> {
        let state = self.systems().iter().filter(|(system, _)| system.is_state);
        let asking =
            state.filter_map(|(system, memory)| Some((&*system.name, memory.last_question()?)));
        let mut systems: Vec<_> = asking.collect();
        if systems.is_empty() || selection.only.is_some() {
            return Box::new(());
        }
        systems.cold_sort();
        let mut resources = Vec::new();
        for info in self.resources().infos().filter(|info| !info.is_transient()) {
            let is_present = self.resources().get_at(info.position).is_some();
            let ticks = self.resources().ticks_at(info.position);
            // What has a stand-in is not the same on all peers, and neither are its ticks.
            let is_replaced =
                selection.stand_in.is_some_and(|one| one.0 == info.kind.descriptor.type_id);
            if is_present && selection.choice.has(info) && !is_replaced {
                resources.push((info.name(), ticks));
            }
        }
        resources.cold_sort_by_key(|(name, _)| *name);
        Box::new(SeenSection { systems, resources })
    }
}

impl SeenSection<'_> {
    /// Each resource that was added by `last_run`, and whether it is also unchanged since.
    fn seen_by(&self, last_run: Tick) -> Vec<(String, bool)> {
        let known = self.resources.iter().filter(|(_, ticks)| ticks.added <= last_run);
        known.map(|(name, ticks)| ((*name).to_owned(), ticks.changed <= last_run)).collect()
    }
}

impl Section for SeenSection<'_> {
    fn write(&self, _: &Legend<'_>, writer: &mut Writer<'_>) -> Result<()> {
        for (system, last_run) in &self.systems {
            writer.text(system);
            self.seen_by(*last_run).encode(&mut writer.out)?;
            writer.send(Frame::Seen)?;
        }
        Ok(())
    }

    fn facts(&self, _: &Eras, visit: Visit<'_>) -> Result<()> {
        for (system, last_run) in &self.systems {
            let seen = self.seen_by(*last_run).into_iter();
            let seen = seen.map(|(resource, is_unchanged)| (resource.into(), is_unchanged.into()));
            visit(Aspect::System, None, &format!("{system}, seen"), Value::Map(seen.collect()));
        }
        Ok(())
    }
}
