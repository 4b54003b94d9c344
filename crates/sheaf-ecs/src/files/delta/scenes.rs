//! The part of a delta that changes the records of scenes. A replica's own records stay.

use std::sync::Arc;

use crate::base::error::Result;
use crate::base::schema::codec::{Codec, Decoder, Encoder, Outcome};
use crate::files::save::read_prefabs;
use crate::model::prefab::PrefabRecord;
use crate::model::scene_records::{
    InstanceKey, Members, SceneRecords, changed_records, write_prefabs,
};
use crate::storage::canonical::Choice;
use crate::world::Guard;

/// The way from the `old` records to the `new`, unless they are the same.
pub(super) fn scene_changes(
    old: &SceneRecords,
    new: &SceneRecords,
    choice: &Choice,
) -> Outcome<Option<Encoder>> {
    let prefabs = changed_records(&old.prefabs.by_name, &new.prefabs.by_name);
    let instances = changed_records(&old.instances, &new.instances);
    if prefabs.is_empty() && instances.is_empty() {
        return Ok(None);
    }
    let mut out = Encoder::new();
    let gone = prefabs.iter().filter(|(_, record)| record.is_none());
    Vec::from_iter(gone.map(|(name, _)| name.to_string())).encode(&mut out)?;
    let given = prefabs.iter().filter_map(|(name, record)| Some((&***name, &**(*record)?)));
    write_prefabs(&Vec::from_iter(given), choice, &mut out)?;
    out.count(instances.len());
    for (key, members) in instances {
        (key.first, key.contents, members.is_some()).encode(&mut out)?;
        members.iter().try_for_each(|members| members.write(&mut out))?;
    }
    Ok(Some(out))
}

pub(super) struct SceneChanges {
    prefabs: Vec<(Arc<str>, Option<Arc<PrefabRecord>>)>,
    instances: Vec<(InstanceKey, Option<Arc<Members>>)>,
}

impl SceneChanges {
    pub(super) fn read(input: &mut Decoder<'_>) -> Result<Self> {
        let gone = Vec::<String>::decode(input)?.into_iter().map(|name| (name.into(), None));
        let given = read_prefabs(input)?.into_iter().map(|(name, record)| (name, Some(record)));
        let mut instances = Vec::new();
        for _ in 0..input.length()? {
            let (first, contents, is_given): (_, _, bool) = Codec::decode(input)?;
            let members = is_given.then(|| Members::read(input)).transpose()?;
            instances.push((InstanceKey { first, contents }, members.map(Arc::new)));
        }
        Ok(Self { prefabs: gone.chain(given).collect(), instances })
    }

    pub(super) fn apply(self, world: &mut Guard<'_>) {
        let records = world.reborrow().scene_records_mut();
        records.set_prefabs(self.prefabs);
        self.instances.into_iter().for_each(|(key, members)| records.set_instance(key, members));
        world.lend(crate::World::follow_prefab_records);
    }
}
