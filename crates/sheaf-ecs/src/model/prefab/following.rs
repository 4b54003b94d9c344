//! Keeping a world's prefabs in step with the records in its state.

use std::sync::Arc;

use hashbrown::HashMap;

use super::library::{LibraryEntry, PrefabDefinition};
use super::{PrefabProblem, PrefabRecord, Template};
use crate::base::error::Result;
use crate::model::scene_records::changed_records;
use crate::world::World;

impl World {
    /// Changes the records of prefabs that the library has taken on already.
    pub(super) fn set_prefab_records(
        &mut self,
        changes: Vec<(Arc<str>, Option<Arc<PrefabRecord>>)>,
    ) {
        self.guard().scene_records_mut().set_prefabs(changes);
        let records = self.scene_records().prefabs.clone();
        self.guard().prefab_library_mut().records = records;
        self.mend_prefabs();
    }

    /// Takes on the records after a restore, a load or a delta. It runs user code.
    #[inline]
    pub(crate) fn follow_prefab_records(&mut self) {
        if !Arc::ptr_eq(&self.prefab_library().records, &self.scene_records().prefabs) {
            self.follow_changed_records();
        }
    }

    #[cold]
    fn follow_changed_records(&mut self) {
        let new = self.scene_records().prefabs.clone();
        let old = self.prefab_library().records.clone();
        let changed = changed_records(&old.by_name, &new.by_name).into_keys().cloned().collect();
        let library = self.guard().prefab_library_mut();
        library.records = new;
        let outdated = library.take_out(changed);
        self.mend_prefabs();
        drop(outdated);
    }

    /// Resolves the prefabs that are unresolved, as far as the program now allows.
    pub(super) fn mend_prefabs(&mut self) {
        let mut pending: Vec<_> = self.prefab_library().unresolved.keys().cloned().collect();
        // A prefab that waits for a base is tried again once that is there.
        let mut waiting = HashMap::<Arc<str>, Vec<Arc<str>>>::new();
        while let Some(name) = pending.pop() {
            match self.resolve_prefab(&name) {
                Ok(entry) => {
                    self.guard().add_prefab(entry);
                    pending.extend(waiting.remove(&name).into_iter().flatten());
                }
                Err(error) => {
                    let library = self.guard().prefab_library_mut();
                    let mut bases =
                        library.coded.get(&name).into_iter().flat_map(|one| one.prefab.needs());
                    if let Some(base) = bases.find(|base| !library.named.contains_key(*base)) {
                        waiting.entry(base.clone()).or_default().push(name.clone());
                    }
                    library.unresolved.insert(name, error.to_string().into());
                }
            }
        }
    }

    /// A scene's prefab hides one of the same name that is defined in code.
    fn resolve_prefab(&self, name: &Arc<str>) -> Result<Arc<LibraryEntry>> {
        let library = self.prefab_library();
        let resolve = |definition: PrefabDefinition| -> Result<Arc<LibraryEntry>> {
            if let Some(base) =
                definition.prefab.needs().find(|base| !library.named.contains_key(*base))
            {
                return Err(PrefabProblem::NoSuchBase { base: (**base).into() }.of(name));
            }
            let template =
                Template::resolve(&definition.prefab, |base| &library.named[base].template);
            Ok(LibraryEntry::new(
                definition,
                Arc::new(template.map_err(|problem| problem.of(name))?),
            ))
        };
        let Some(record) = library.records.by_name.get(name) else {
            return resolve(library.coded[name].clone());
        };
        if let Some(entry) = record.entry.get() {
            return Ok(entry.clone());
        }
        let decode = record.decode.expect("a scene's own record has its entry");
        let entry = resolve(PrefabDefinition::new(name.clone(), decode(self, record)?))?;
        Ok(record.entry.get_or_init(|| entry).clone())
    }
}
