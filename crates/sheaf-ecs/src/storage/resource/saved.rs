//! Resources in frames.

use super::Resources;
#[cfg(feature = "save")]
use super::{Boxed, ResourceDescriptor, ResourceTicks};
use crate::base::error::{Aspect, Result, TypeKind};
#[cfg(feature = "save")]
use crate::base::memory::{Now, Tick};
use crate::base::sort::ColdSort;
use crate::storage::canonical::{
    Eras, Item, KeptData, Legend, Selection, Writer, check_distinct_names,
};
use crate::storage::part::{Saved, Section, Visit};
use crate::storage::{Held, Storage};

/// The resources of a save.
#[derive(Default)]
#[cfg(feature = "save")]
pub(crate) struct LoadedResources {
    pub(crate) known: Vec<(&'static ResourceDescriptor, Boxed)>,
    pub(crate) kept: KeptData,
}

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
        for slot in self.slots.iter().filter(|slot| !slot.info.is_transient()) {
            let contents = self.contents.get_or_insert(slot.info.descriptor.type_id);
            let kept =
                contents.value.get_mut().as_deref_mut().and_then(|value| value.downcast_mut());
            *contents.ticks.get_mut() = match kept {
                Some(KeptData { resources }) => {
                    resources.iter_mut().for_each(|one| one.ticks = ticks_of(&one.name));
                    ResourceTicks::default()
                }
                None => ticks_of(slot.info.name()),
            };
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
                Some((replaced, value)) if *replaced == info.descriptor.type_id => (*value, None),
                _ => (self.get_at(info.position), Some(info.position)),
            };
            let Some(value) = value else { continue };
            if let Some(KeptData { resources: kept }) = value.downcast_ref() {
                let kept =
                    kept.iter().filter(|one| choice.has_named(TypeKind::Resource, &one.name));
                all.extend(kept.map(|one| (one.item(), None)));
            } else if choice.has(info) {
                let data = info.descriptor.data;
                let data = data.ok_or_else(|| TypeKind::Resource.unsavable(info.name()))?;
                let value = Held::Rust(data.fns, value);
                all.push((Item { name: info.name().to_owned(), value }, slot));
            }
        }
        all.cold_sort_by(|a, b| a.0.name.cmp(&b.0.name));
        check_distinct_names(TypeKind::Resource, all.iter().map(|(item, _)| &*item.name))?;
        Ok(Box::new(ResourceSection(all)))
    }

    #[cfg(feature = "save")]
    fn install(
        &mut self,
        LoadedResources { mut known, kept }: Self::Loaded,
        storage: &mut Storage,
    ) {
        let now = storage.clock.now();
        for position in 0..self.slots.len() {
            if !self.slots[position].info.is_transient() {
                storage.displaced.push(self.replace_at(position, None, now));
            }
        }
        if !kept.resources.is_empty() {
            known.push((ResourceDescriptor::of::<KeptData>(), Box::new(kept)));
        }
        for (descriptor, value) in known {
            let position = self.register(descriptor, now.stamp);
            self.replace_at(position, Some(value), now);
        }
    }
}

/// The resources, sorted by name, each with its slot if it is all that the slot holds.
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
