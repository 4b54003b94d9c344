//! Spawning and changing many entities from columns.

use super::Guard;
use crate::base::entity::{Entity, TableId};
use crate::base::error::{Copying, Error, Result, TypeKind};
use crate::storage::bundle::{EdgeId, Given, NewValues, OwnedRow, Rows, Signature};
use crate::world::{Ids, Spawned};

/// Each checks all of its input first, so that an error changes nothing.
impl Guard<'_> {
    pub(crate) fn spawn_rows(&mut self, rows: &Rows<'_>) -> Result<Spawned> {
        let storage = &mut self.world.storage;
        let mut given = rows.by_component(&storage.components)?;
        let hidden = given.extract_if(.., |one| one.info.is_membership());
        let tags = hidden.map(|tag| tag.info.index()).collect();
        let mut signature = Signature { tags, ..signature_of(&given) };
        signature.check(storage, TableId::EMPTY)?;
        signature.add_state(&mut storage.components, self.world.states.spawn_tag());
        let edge = storage.find_edge(TableId::EMPTY, &signature);
        if !storage.try_make_room(edge, rows.len()) {
            return Err(Error::TooManyEntities { count: rows.len() });
        }
        let mut values = values_of(given, rows.len())?;

        let mut ids = Ids::default();
        let mut one = OwnedRow::default();
        for row in 0..rows.len() {
            gather(&mut values, row, &mut one);
            let entity = self.spawn(None, one.moved(edge, 0));
            ids.push(entity);
            let is_plain = row == 0 && !self.is_watched() && self.covering(entity).is_none();
            if is_plain
                && let Some(rest) =
                    self.world.storage.spawn_columns(edge, &mut values, 1..rows.len())
            {
                ids.extend(rest);
                break;
            }
        }
        Ok(ids.finish())
    }

    pub(crate) fn insert_rows(&mut self, entities: &[Entity], rows: &Rows<'_>) -> Result<()> {
        let mut given = self.given_for(entities, rows)?;
        // Only a spawn attaches the hidden tags of an archetype.
        given.retain(|one| !one.info.is_membership());
        let mut change = Change::new(signature_of(&given));
        self.check_change(entities, &mut change)?;
        let mut values = values_of(given, rows.len())?;
        let mut one = OwnedRow::default();
        for (row, &entity) in entities.iter().enumerate() {
            let edge = self.edge_for(entity, &mut change)?;
            gather(&mut values, row, &mut one);
            self.edit(entity, one.moved(edge, 0))?;
        }
        Ok(())
    }

    /// Makes the same change, which gives no values, to each of the entities.
    pub(crate) fn edit_each(&mut self, entities: &[Entity], signature: Signature) -> Result<()> {
        let mut change = Change::new(signature);
        self.check_change(entities, &mut change)?;
        entities.iter().try_for_each(|&entity| {
            let edge = self.edge_for(entity, &mut change)?;
            self.edit(entity, OwnedRow::default().moved(edge, 0))
        })
    }

    pub(crate) fn set_rows(&mut self, entities: &[Entity], rows: &Rows<'_>) -> Result<()> {
        let given = self.given_for(entities, rows)?;
        given.iter().try_for_each(|one| self.check_writes(entities, one))?;
        for one in &given {
            let component = one.info.index();
            if one.is_plain() && (one.plain.is_empty() || !self.is_watched()) {
                self.world.storage.write_cells(entities, component, &one.plain);
                continue;
            }
            for (row, &entity) in entities.iter().enumerate() {
                let parts = one.parts(row);
                let parts: Vec<_> = parts.iter().map(|(path, value)| (*path, value)).collect();
                self.set_parts(entity, component, &parts)?;
            }
        }
        Ok(())
    }

    fn given_for<'r>(&self, entities: &[Entity], rows: &'r Rows<'_>) -> Result<Vec<Given<'r>>> {
        if entities.len() != rows.len() {
            let column = "entity".into();
            return Err(Error::WrongLength { column, cells: entities.len(), rows: rows.len() });
        }
        rows.by_component(&self.storage.components)
    }

    fn check_writes(&self, entities: &[Entity], given: &Given<'_>) -> Result<()> {
        let info = &given.info;
        let writes = info.size() > 0 && !(given.is_plain() && given.plain.is_empty());
        if writes && self.is_in_transaction() && info.is_versioned() && !info.is_clone() {
            return Err(TypeKind::Component.not_clone(info.type_name(), Copying::Write));
        }
        let mut copy = OwnedRow::default();
        for (row, &entity) in entities.iter().enumerate() {
            self.storage.check_has(entity, info.index())?;
            // Whether a path leads anywhere can depend on the value that is there.
            if !given.is_plain() {
                copy.clear();
                self.storage.recode_value(entity, info.index(), &mut copy)?;
                for (path, value) in given.parts(row) {
                    copy.set(0, path, &value).map_err(|cause| given.bad_cell(row, path, cause))?;
                }
            }
        }
        Ok(())
    }

    fn check_change(&mut self, entities: &[Entity], change: &mut Change) -> Result<()> {
        entities.iter().try_for_each(|&entity| self.edge_for(entity, change).map(drop))
    }

    /// The edge along which `entity` makes the change, if it can.
    fn edge_for(&mut self, entity: Entity, change: &mut Change) -> Result<EdgeId> {
        let (_, location) = self.locate(entity)?;
        if let Some((_, edge)) = change.latest.filter(|(table, _)| *table == location.table) {
            return Ok(edge);
        }
        change.signature.check(&self.storage, location.table)?;
        let edge = self.find_edge(location.table, &change.signature);
        self.storage.check_realm_stays(entity, edge)?;
        change.latest = Some((location.table, edge));
        Ok(edge)
    }
}

/// A change to many entities, with its edge from the table of the latest.
struct Change {
    signature: Signature,
    latest: Option<(TableId, EdgeId)>,
}

impl Change {
    fn new(signature: Signature) -> Self {
        Self { signature, latest: None }
    }
}

fn signature_of(given: &[Given<'_>]) -> Signature {
    Signature { given: given.iter().map(|one| one.info.index()).collect(), ..Signature::default() }
}

fn values_of(given: Vec<Given<'_>>, count: usize) -> Result<Vec<NewValues<'_>>> {
    given.into_iter().map(|one| one.into_values(count)).collect()
}

/// Leaves in `out` the value of each component for `row`.
fn gather(values: &mut [NewValues<'_>], row: usize, out: &mut OwnedRow) {
    out.clear();
    values.iter_mut().for_each(|component| component.move_to(row, out));
}
