//! Putting what a save's systems remember in the place of a world's own records.

use std::sync::Arc;

use super::{Provenance, SystemMemory, SystemName};
use crate::base::memory::Tick;
use crate::storage::resource::Boxed;
use crate::system::abilities::Describe;
use crate::system::saved::{LoadedLocal, vacancy};

/// What a save has of one system.
pub(crate) struct SavedSystem {
    pub(crate) name: Arc<str>,
    /// `None` in a save of format 1.
    pub(crate) provenance: Option<Arc<Provenance>>,
    pub(crate) last_run: Option<Tick>,
    /// Whether it has asked if a resource has changed.
    pub(crate) asks: bool,
    /// `None` for a transient one.
    pub(crate) locals: Vec<Option<LoadedLocal>>,
}

impl SystemMemory {
    /// Gives the simulation's systems what `saved`, which is sorted by name, has for them, and otherwise a fresh start.
    /// Transient locals and watchers keep theirs. Returns what is to be dropped.
    pub(crate) fn replace(&mut self, saved: Vec<SavedSystem>) -> Vec<Boxed> {
        let mut dropped: Vec<Boxed> = Vec::new();
        self.epoch = 0;
        self.dropped_locals.clear();
        for record in self.records.iter_mut() {
            let memory = record.memory.get_mut();
            dropped.extend(memory.cache.take());
            if !record.identity.is_state {
                continue;
            }
            memory.lent = None;
            let is_state = |local: &dyn Describe| !local.origin(&self.catalogue).is_transient();
            for local in memory.locals.iter_mut().filter(|local| is_state(&***local)) {
                dropped.push(std::mem::replace(local, vacancy()) as Boxed);
            }
            if saved.binary_search_by_key(&&record.identity.name, |one| &one.name).is_err() {
                record.vacate();
            }
        }
        for SavedSystem { name, provenance, last_run, asks, locals } in saved {
            let position = self.records.find_or_add(SystemName { name, is_state: true });
            // A system keeps its record only if the save has the same system under that name.
            self.records[position].assign(&provenance, None);
            let memory = self.memory_mut(position);
            memory.last_run = last_run.unwrap_or(Tick::START);
            memory.looks_for_changes |= last_run.is_some();
            *memory.asks.get_mut() = asks;
            memory.locals.resize_with(memory.locals.len().max(locals.len()), vacancy);
            for (place, local) in memory.locals.iter_mut().zip(locals) {
                let old = local.map(|local| std::mem::replace(place, Box::new(local)));
                dropped.extend(old.map(|old| old as Boxed));
            }
        }
        dropped
    }

    /// Gives a one-off system that only watches what a save of format 1 has for it, since such
    /// systems were part of the state then.
    pub(in crate::system) fn inherit_saved_memory(&mut self, watcher: usize, name: &Arc<str>) {
        let saved = SystemName { name: name.clone(), is_state: true };
        if let Some(position) = self.records.position(&saved) {
            let record = &mut self.records[position];
            if record.provenance.is_some() {
                return;
            }
            if !record.is_vacant {
                let memory = std::mem::take(record.memory.get_mut());
                record.vacate();
                *self.memory_mut(watcher) = memory;
            }
        }
        self.logs.hand_over(&saved, &self.records[watcher].identity);
    }
}
