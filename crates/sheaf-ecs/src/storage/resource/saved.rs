//! Resources in frames.

use super::Resources;
#[cfg(feature = "save")]
use super::{Boxed, ResourceTicks, ResourceType};
use crate::base::error::{Aspect, Result, TypeKind};
#[cfg(feature = "save")]
use crate::base::memory::{Now, Tick};
use crate::base::sort::ColdSort;
use crate::storage::Storage;
use crate::storage::canonical::{Eras, Item, Legend, Selection, Writer, check_distinct_names};
use crate::storage::part::{Saved, Section, Visit};

/// The resources of a save.
#[cfg(feature = "save")]
pub(crate) type LoadedResources = Vec<(ResourceType, Boxed)>;

/// For a resource's name, the earliest last run of a system that has seen it added, and of one that
/// has seen its latest change.
#[cfg(feature = "save")]
pub(crate) type SeenResources = std::collections::BTreeMap<String, [Option<Tick>; 2]>;

#[cfg(feature = "save")]
impl Resources {
    /// Gives the resources that were just loaded the ticks at which systems have seen them.
    pub(crate) fn backdate(&mut self, seen: &SeenResources, now: Now) {
        let ticks_of = |name: &str| {
            let [added, changed] = seen.get(name).copied().unwrap_or_default();
            ResourceTicks { added: added.unwrap_or(now.tick), changed: changed.unwrap_or(now.tick) }
        };
        for position in 0..self.slots.len() {
            let info = &self.slots[position].info;
            if !info.is_transient() {
                *self.ticks_mut_at(position) = ticks_of(info.name());
            }
        }
    }
}

impl Saved for Resources {
    #[cfg(feature = "save")]
    type Loaded = LoadedResources;

    #[cfg(feature = "store")]
    const IS_MIRRORED: bool = true;

    fn section<'w>(
        &'w self,
        _: &'w Storage,
        Selection { choice, stand_in, .. }: &Selection<'w>,
    ) -> Result<Box<dyn Section + 'w>> {
        self.check_none_lent(&|info| choice.has(info))?;
        let mut all = Vec::new();
        for info in self.infos().filter(|info| !info.is_transient()) {
            let (value, slot) = match stand_in {
                Some((replaced, value)) if *replaced == info.kind.descriptor.type_id => {
                    (*value, None)
                }
                _ => (self.get_at(info.position), Some(info.position)),
            };
            let Some(value) = value.filter(|_| choice.has(info)) else { continue };
            let value =
                info.kind.hold(value).ok_or_else(|| TypeKind::Resource.unsavable(info.name()))?;
            all.push((Item { name: info.name().to_owned(), value }, slot));
        }
        all.cold_sort_by(|a, b| a.0.name.cmp(&b.0.name));
        check_distinct_names(TypeKind::Resource, all.iter().map(|(item, _)| &*item.name))?;
        Ok(Box::new(ResourceSection(all)))
    }

    #[cfg(feature = "save")]
    fn install(&mut self, loaded: Self::Loaded, storage: &mut Storage) {
        let now = storage.clock.now();
        for position in 0..self.slots.len() {
            if !self.slots[position].info.is_transient() {
                storage.displaced.push(self.replace_at(position, None, now));
            }
        }
        for (kind, value) in loaded {
            let position = self.register(kind, now.stamp);
            self.replace_at(position, Some(value), now);
        }
    }
}

/// The resources, sorted by name, each with its slot unless a stand-in takes its place.
struct ResourceSection<'w>(Vec<(Item<'w>, Option<usize>)>);

impl Section for ResourceSection<'_> {
    fn write(&self, _: &Legend<'_>, writer: &mut Writer<'_>) -> Result<()> {
        self.0.iter().try_for_each(|(resource, slot)| writer.resource(resource, *slot))
    }

    fn facts(&self, _: &Eras, visit: Visit<'_>) -> Result<()> {
        for (resource, _) in &self.0 {
            visit(Aspect::Resource, None, &resource.name, resource.value.to_value()?);
        }
        Ok(())
    }
}
