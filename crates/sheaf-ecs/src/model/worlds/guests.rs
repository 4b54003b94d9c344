//! The entities that came from other worlds, whose indexes go back once they have died.

use crate::base::entity::{Entity, Realm};
use crate::base::error::{Aspect, Result};
use crate::base::schema::Data;
use crate::base::schema::codec::Codec;
use crate::storage::Storage;
use crate::storage::canonical::{Eras, Selection, Writer};
use crate::storage::part::{ClonedWhole, Saved, Section, Visit};
use crate::world::Guard;

/// The guests of a world, by the number of the world that they came from.
///
/// They are state, so a fork or an isolated world that loads a save has them too.
#[derive(Clone, Default)]
pub(crate) struct GuestLists(Vec<Guests>);

/// The entities that came from one world, and may have died here since.
#[derive(Clone, Default)]
struct Guests {
    entities: Vec<Entity>,
    /// How many were alive at the last look. The next waits for as many again, to stay O(1) a move.
    survivors: usize,
}

/// The guests as a save has them, by world number: the survivors, and the entities.
pub(crate) type SavedGuests = Vec<(u32, Vec<Entity>)>;

impl ClonedWhole for GuestLists {}

impl Saved for GuestLists {
    #[cfg(feature = "save")]
    type Loaded = SavedGuests;

    fn section<'w>(&'w self, _: &Storage, selection: &Selection) -> Result<Box<dyn Section + 'w>> {
        let last = self.0.iter().rposition(|guests| !guests.entities.is_empty());
        let used = &self.0[..last.filter(|_| selection.only.is_none()).map_or(0, |last| last + 1)];
        let lists = used.iter().map(|guests| (guests.survivors as u32, guests.entities.clone()));
        Ok(Box::new(lists.collect::<SavedGuests>()))
    }

    #[cfg(feature = "save")]
    fn install(&mut self, loaded: SavedGuests, _: &mut Storage) {
        let guests = |(survivors, entities)| Guests { entities, survivors: survivors as usize };
        self.0 = loaded.into_iter().map(guests).collect();
    }
}

impl Section for SavedGuests {
    fn write_ids(&self, writer: &mut Writer<'_>) -> Result<()> {
        Ok(self.encode(&mut writer.out)?)
    }

    fn facts(&self, _: &Eras, visit: Visit<'_>) -> Result<()> {
        visit(Aspect::Ids, None, "guests", self.to_value()?);
        Ok(())
    }
}

impl Guard<'_> {
    /// The guests of `realm` from the world that owns the index of `entity`.
    fn guests_like(&mut self, entity: Entity, realm: Realm) -> Option<&mut Guests> {
        let origin = self.entity_index()?.origin_world(entity);
        let GuestLists(guests) = match realm {
            Realm::Simulated => self.reborrow().guests_mut(),
            Realm::Transient => self.reborrow().transient_guests_mut(),
        };
        if guests.len() <= origin {
            guests.resize_with(origin + 1, Guests::default);
        }
        Some(&mut guests[origin])
    }

    pub(super) fn note_guest(&mut self, entity: Entity) {
        if !self.storage().entities.simulated.own_range().contains(&entity.index())
            && let Some(guests) = self.guests_like(entity, entity.realm())
        {
            guests.entities.push(entity);
        }
    }

    /// Lets `origin` reuse the indexes of its entities that died here. Doing so only when both worlds
    /// are at hand keeps the ids independent of thread timing.
    pub(super) fn return_dead_guests(&mut self, origin: &mut Guard<'_>, realm: Realm) {
        let first = Entity::new(origin.storage().entities.simulated.own_range().start, 1);
        let due = self
            .guests_like(first, realm)
            .filter(|guests| guests.entities.len() > 2 * guests.survivors);
        let Some(mut entities) = due.map(|guests| std::mem::take(&mut guests.entities)) else {
            return;
        };
        entities.sort_unstable();
        entities.dedup();
        entities.retain(|&guest| {
            self.return_index_if_dead(guest, origin);
            self.contains(guest)
        });
        if let Some(guests) = self.guests_like(first, realm) {
            *guests = Guests { survivors: entities.len(), entities };
        }
    }
}
