//! Declaring a world's fields as state or not, and walking those that are state.

mod rewind;

pub(crate) use rewind::{RewindBuffers, StateImage};

use super::{Guard, World};
use crate::base::error::Result;
use crate::storage::canonical::{Outline, Selection};

/// Defines `World`, and the loops over the parts of its state.
///
/// Fields are private to this layer. A field can name a method that lends it, and then a method of
/// the guard that lends it mutably. Only the guard's own verbs change a field that has none.
macro_rules! assemble {
    (
        $(#[$about:meta])*
        pub struct World;
        state { $($(#[$part_doc:meta])* $part:ident: $Part:ty $(=> $($part_lenders:ident),+)?;)* }
        not_state { $($(#[$doc:meta])* $field:ident: $Field:ty $(=> $($lenders:ident),+)?;)* }
    ) => {
        $(#[$about])*
        pub struct World {
            storage: Storage,
            $($(#[$part_doc])* $part: $Part,)*
            $($(#[$doc])* $field: $Field,)*
        }

        impl World {
            fn with_default_fields(storage: Storage) -> Self {
                Self { storage, $($part: <$Part>::default(),)* $($field: <$Field>::default(),)* }
            }
        }

        parts::lend!(storage: Storage => storage);
        $($(parts::lend!($part: $Part => $($part_lenders),+);)?)*
        $($(parts::lend!($field: $Field => $($lenders),+);)?)*
        pub(crate) use walks::*;

        mod walks {
            use super::*;
            use crate::base::error::Result;
            use crate::base::memory::{Capture, FirstPanic, Pool, Release, Rewind};
            use crate::storage::Renumbering;
            use crate::storage::canonical::Selection;
            use crate::storage::part::{Rewindable, Saved, Section};

            #[derive(Clone, Default)]
            pub(crate) struct PartImages {
                $(pub(crate) $part: <$Part as Rewindable>::Image,)*
            }

            impl PartImages {
                pub(in crate::world) fn renumber(&mut self, renumbering: &Renumbering) {
                    $(<$Part>::renumber(&mut self.$part, renumbering);)*
                }
            }

            #[derive(Default)]
            pub(crate) struct PreparedParts {
                $($part: <$Part as Rewindable>::Prepared,)*
            }

            impl Release for PreparedParts {
                fn release(&mut self, pool: &mut Pool, panic: &mut FirstPanic) {
                    $(self.$part.release(pool, panic);)*
                }
            }

            #[cfg(feature = "save")]
            #[derive(Default)]
            pub(crate) struct LoadedParts {
                $(pub(crate) $part: <$Part as Saved>::Loaded,)*
            }

            #[cfg(feature = "save")]
            impl LoadedParts {
                /// Gives a frame to the part that it belongs to, and says whether there is one.
                pub(crate) fn read(&mut self, frame: &mut FrameInput) -> Result<bool> {
                    $(if <$Part>::KINDS.contains(&frame.kind) {
                        return <$Part>::read(&mut self.$part, frame).map(|()| true);
                    })*
                    Ok(false)
                }
            }

            impl World {
                pub(in crate::world) fn capture_parts(
                    &mut self,
                    image: &mut PartImages,
                    base: &PartImages,
                    capture: &mut Capture,
                ) -> Result<()> {
                    $(self.$part.capture(&mut image.$part, &base.$part, &self.storage, capture)?;)*
                    Ok(())
                }

                pub(in crate::world) fn adopt_parts(&mut self, image: &PartImages) {
                    $(self.$part.adopt(&image.$part);)*
                }

                pub(in crate::world) fn prepare_parts(
                    &self,
                    [target, base]: [&PartImages; 2],
                    rewind: Rewind,
                    prepared: &mut PreparedParts,
                    pool: &mut Pool,
                ) {
                    $(self.$part.prepare([&target.$part, &base.$part], rewind, &mut prepared.$part, pool);)*
                }

                pub(in crate::world) fn restore_parts(
                    &mut self,
                    [target, base]: [&PartImages; 2],
                    rewind: Rewind,
                    prepared: &mut PreparedParts,
                ) {
                    let storage = &mut self.storage;
                    $(self.$part.restore([&target.$part, &base.$part], rewind, &mut prepared.$part, storage);)*
                }

                pub(in crate::world) fn sections<'w>(
                    &'w self,
                    selection: &Selection<'w>,
                ) -> Result<Vec<Box<dyn Section + 'w>>> {
                    Ok(vec![$(self.$part.section(&self.storage, selection)?,)* self.seen_resources(selection)])
                }

                /// The sections of the parts that a store has no copy of.
                #[cfg(feature = "store")]
                pub(crate) fn unmirrored_sections(&self) -> Result<Vec<Box<dyn Section + '_>>> {
                    let mut sections = Vec::new();
                    $(if !<$Part>::IS_MIRRORED {
                        sections.push(self.$part.section(&self.storage, &Selection::default())?);
                    })*
                    sections.push(self.seen_resources(&Selection::default()));
                    Ok(sections)
                }

                #[cfg(feature = "save")]
                pub(in crate::world) fn install_parts(&mut self, loaded: LoadedParts) {
                    $(self.$part.install(loaded.$part, &mut self.storage);)*
                }
            }
        }
    };
}

/// Defines the methods that lend one field.
macro_rules! lend {
    ($field:ident: $Field:ty => $read:ident $(, $write:ident)?) => {
        impl World {
            #[inline(always)]
            #[allow(dead_code, reason = "which fields are read depends on the crate's features")]
            pub(crate) fn $read(&self) -> &$Field {
                &self.$field
            }
        }

        $(impl<'w> Guard<'w> {
            #[inline(always)]
            #[allow(dead_code, reason = "which fields are written depends on the crate's features")]
            pub(crate) fn $write(self) -> &'w mut $Field {
                &mut self.world.$field
            }
        })?
    };
}

pub(super) use {assemble, lend};

impl World {
    /// The selected state, ready to be written or compared. Fails if it cannot be saved.
    pub(crate) fn outline<'w>(&'w self, selection: &Selection<'w>) -> Result<Outline<'w>> {
        Outline::new(&self.storage, selection, || self.sections(selection))
    }
}

impl Guard<'_> {
    /// Puts a save in the place of the state, and drops the staged commands. `storage` began with
    /// copies of this world's registries, and none of its rows is later than `latest`.
    ///
    /// No user code runs until the world is whole again; then the old state is dropped.
    #[cfg(feature = "save")]
    pub(crate) fn install(
        &mut self,
        storage: crate::storage::Storage,
        latest: crate::base::memory::Tick,
        mut parts: super::LoadedParts,
        panic: &mut crate::base::memory::FirstPanic,
    ) {
        let rows = self.world.storage.exchange(storage);
        self.world.storage.clock.skip_to(latest);
        // This also gives the world a new identity, which stops a barrier that is under way.
        let commands = self.world.staging.take();
        let seen = std::mem::take(&mut parts.systems.seen_resources);
        self.world.install_parts(parts);
        self.world.resources.backdate(&seen, self.world.storage.clock.now());
        self.derive_from_state();
        panic.catch(|| drop(rows));
        panic.catch(|| drop(commands));
        panic.catch(|| self.world.storage.displaced.clear());
        panic.catch(|| self.world.storage.supply_all_transients());
        panic.catch(|| self.fit_transients_quietly());
    }

    /// Has transient entities follow the stack of states of a restore or a load, which runs no observer.
    #[inline]
    fn fit_transients_quietly(&mut self) {
        if self.storage.entities.transient.len() > 0 {
            self.muted(Self::end_transients_of_lost_states);
            self.muted(Self::fit_transients_to_states);
        }
    }

    /// Brings what is derived from the state up to date, after a restore or a load.
    #[inline]
    fn derive_from_state(&mut self) {
        if self.storage.relations.has_transient_links() {
            self.end_orphans();
        }
        let World { storage, keys, systems, observers, connected, .. } = &mut *self.world;
        *connected |=
            !keys.is_empty() || storage.relations.iter().any(|store| store.links.len() > 0);
        for component in systems.logs.logged_components(&storage.components) {
            observers.log_removals(component);
        }
        storage.components.is_watched |= observers.watches_changes();
    }
}
