//! Putting what a save's systems remember in the place of a world's own records.

use std::sync::Arc;

use super::{SystemMemory, SystemName};
use crate::base::memory::Tick;
use crate::storage::resource::Boxed;
use crate::system::abilities::Describe;
use crate::system::saved::{LoadedLocal, vacancy};

/// What a save has of one system.
pub(crate) struct SavedSystem {
    pub(crate) name: Arc<str>,
    pub(crate) last_run: Option<Tick>,
    /// `None` for a transient one.
    pub(crate) locals: Vec<Option<LoadedLocal>>,
}

impl SystemMemory {
    /// Gives the simulation's systems what `saved` has for them, and otherwise a fresh start.
    /// Transient locals and presentation systems keep theirs. Returns what is to be dropped.
    pub(crate) fn replace(&mut self, saved: Vec<SavedSystem>) -> Vec<Boxed> {
        let mut dropped: Vec<Boxed> = Vec::new();
        self.epoch = 0;
        for record in &mut self.records {
            let memory = record.memory.get_mut();
            dropped.extend(memory.cache.take());
            memory.lent = None;
            if !record.identity.presentation {
                memory.last_run = Tick::START;
                let is_state = |local: &dyn Describe| !local.origin(&self.catalogue).is_transient();
                for local in memory.locals.iter_mut().filter(|local| is_state(&***local)) {
                    dropped.push(std::mem::replace(local, vacancy()) as Boxed);
                }
            }
        }
        for SavedSystem { name, last_run, locals } in saved {
            let position = self.find_or_add(SystemName { name, presentation: false }, None);
            let memory = self.memory_mut(position);
            memory.last_run = last_run.unwrap_or(Tick::START);
            memory.looks_for_changes |= last_run.is_some();
            memory.locals.resize_with(memory.locals.len().max(locals.len()), vacancy);
            for (place, local) in memory.locals.iter_mut().zip(locals) {
                let old = local.map(|local| std::mem::replace(place, Box::new(local)));
                dropped.extend(old.map(|old| old as Boxed));
            }
        }
        dropped
    }
}
