//! Matching systems with the records that a save, a snapshot or an earlier schedule left for them.

use std::sync::Arc;

use hashbrown::HashMap;

use super::records::{SystemRecord, Tenant};
use super::{ONE_OFF, Presence, Provenance, SystemKey, SystemMemory, SystemName, SystemRecords};
use crate::base::error::{Error, Result};
use crate::system::saved::vacancy;

/// A system that needs a record.
pub(in crate::system) struct Claimant<'a> {
    /// The name for a new record, which may need a number.
    pub(in crate::system) name: &'a SystemName,
    pub(in crate::system) provenance: &'a Arc<Provenance>,
    pub(in crate::system) system: SystemKey,
    pub(in crate::system) owner: &'a Arc<()>,
    /// Whether the program gave it its name, which then outweighs its type.
    pub(in crate::system) is_named: bool,
    /// This field and the next three mean what they do in a [`Tenant`].
    pub(in crate::system) watches: bool,
    pub(in crate::system) is_particular: bool,
    pub(in crate::system) only_asks: bool,
    pub(in crate::system) is_plain: bool,
}

/// How well a record fits a system, from the best fit to the worst.
#[derive(Clone, Copy, PartialEq)]
enum Resemblance {
    /// The name and the provenance agree, so the record is that of the system that had this number.
    NameAndProvenance,
    Provenance,
    /// Only the name agrees, which is all that a save of format 1 has.
    Name,
    /// The system has moved to another phase, or has other conditions.
    Signature,
    /// The system has other parameters.
    Path,
    /// The system has moved to another module, or was given the record's name.
    Label,
}

impl Resemblance {
    const ALL: [Self; 6] = [
        Self::NameAndProvenance,
        Self::Provenance,
        Self::Name,
        Self::Signature,
        Self::Path,
        Self::Label,
    ];

    fn holds(self, record: &SystemRecord, claimant: &Claimant<'_>) -> bool {
        if record.is_vacant || record.identity.is_state != claimant.name.is_state {
            return false;
        }
        match (self, &record.provenance) {
            (Self::Name, None) => {
                without_number(&record.identity.name, '@') == &*claimant.name.name
            }
            (Self::Label, None) => label_in(&record.identity.name) == claimant.provenance.label,
            (Self::NameAndProvenance, Some(_)) if record.identity != *claimant.name => false,
            (_, Some(provenance)) => self.is_between(provenance, claimant.provenance),
            (_, None) => false,
        }
    }

    fn is_between(self, left: &Provenance, right: &Provenance) -> bool {
        match self {
            Self::NameAndProvenance | Self::Provenance => left == right,
            Self::Name => false,
            Self::Signature => {
                left.signature == right.signature && Self::Path.is_between(left, right)
            }
            Self::Path => left.path == right.path && left.label == right.label,
            Self::Label => left.label == right.label,
        }
    }
}

fn without_number(name: &str, mark: char) -> &str {
    let numbered = name.rsplit_once(mark).filter(|(_, number)| number.parse::<u32>().is_ok());
    numbered.map_or(name, |(name, _)| name)
}

fn label_in(name: &str) -> &str {
    without_number(without_number(name, '@'), '#')
}

impl SystemMemory {
    /// The record of each of one schedule's systems. `schedule` is its token.
    pub(in crate::system) fn claim(
        &mut self,
        claimants: &[Claimant<'_>],
        schedule: &Arc<()>,
    ) -> Vec<usize> {
        let records = &self.records;
        let mut found: Vec<_> = claimants.iter().map(|one| records.held_by(one.owner)).collect();
        if found.contains(&None) {
            records.find_left_behind(claimants, &mut found);
        }
        let mut positions = Vec::with_capacity(found.len());
        for (claimant, found) in claimants.iter().zip(found) {
            let position = found.unwrap_or_else(|| self.records.find_vacancy(claimant.name));
            if !self.records[position].is_owned_by(claimant.owner) {
                self.move_in(position, claimant, schedule);
            }
            // The schedule may have given it other conditions meanwhile.
            self.records[position].provenance = Some(claimant.provenance.clone());
            positions.push(position);
        }
        positions
    }

    fn move_in(&mut self, position: usize, claimant: &Claimant<'_>, schedule: &Arc<()>) {
        let record = &mut self.records[position];
        let tenant = Tenant {
            owner: Arc::downgrade(claimant.owner),
            schedule: Arc::downgrade(schedule),
            watches: claimant.watches,
            is_particular: claimant.is_particular,
            only_asks: claimant.only_asks,
            is_plain: claimant.is_plain,
        };
        let previous = record.tenant.replace(tenant).map(|tenant| tenant.owner.as_ptr().addr());
        record.is_vacant = false;
        record.system = Some(claimant.system);
        let is_new_type = record.last_type.replace(claimant.system) != Some(claimant.system);
        let memory = record.memory.get_mut();
        memory.cache = None;
        let strangers = memory
            .locals
            .iter_mut()
            .filter(|local| is_new_type && local.origin(&self.catalogue).is_transient());
        let old: Vec<_> = strangers.map(|local| std::mem::replace(local, vacancy())).collect();
        let claimed = &mut self.records.claimed;
        previous.inspect(|previous| _ = claimed.remove(previous));
        claimed.insert(Arc::as_ptr(claimant.owner).addr(), position);
        drop(old);
    }

    /// Stops holding events for the systems that have left the schedule with this token. One that
    /// has a `name` also answers for the systems that a save has under that name.
    pub(in crate::system) fn dismiss_departed(
        &mut self,
        schedule: &Arc<()>,
        name: Option<&str>,
        is_state: bool,
    ) {
        let records = &self.records;
        self.logs.retain_readers(&mut |system, _| {
            let is_named_alike = name.is_some() && system.scope() == name;
            system.is_state != is_state
                || !(is_named_alike || records.is_of_schedule(system, schedule))
                || records.presence(system) == Presence::Present
        });
    }

    /// Fails if a load could give one system the memory of another.
    pub(in crate::system) fn check_told_apart(&self) -> Result<()> {
        let mut seen = HashMap::new();
        for record in self.records.iter().filter(|record| record.identity.is_state) {
            let Some((provenance, tenant)) = record.provenance.as_ref().zip(record.tenant.as_ref())
            else {
                continue;
            };
            let Some((other, its_tenant)) = seen.insert(provenance, (record, tenant)) else {
                continue;
            };
            // One function that a schedule runs twice in the same place has no order to lose.
            let are_alike = tenant.is_plain
                && record.system == other.system
                && tenant.schedule.ptr_eq(&its_tenant.schedule);
            if !are_alike && (tenant.is_particular || its_tenant.is_particular) {
                let [first, second] = [other, record].map(|one| (*one.identity.name).into());
                return Err(Error::AmbiguousSystems { first, second });
            }
        }
        Ok(())
    }
}

impl SystemRecords {
    fn held_by(&self, owner: &Arc<()>) -> Option<usize> {
        let position = *self.claimed.get(&Arc::as_ptr(owner).addr())?;
        self[position].is_owned_by(owner).then_some(position)
    }

    /// Gives the claimants that have not `found` a record those that no living system holds.
    fn find_left_behind(&self, claimants: &[Claimant<'_>], found: &mut [Option<usize>]) {
        let is_free =
            |record: &SystemRecord| !record.is_vacant && record.presence() != Presence::Present;
        let mut free: Vec<_> = (0..self.len()).filter(|at| is_free(&self[*at])).collect();
        for fit in Resemblance::ALL {
            for (index, claimant) in claimants.iter().enumerate() {
                let fits = |position: &usize| {
                    let record = &self[*position];
                    let is_its_type = record.system.is_none_or(|own| own == claimant.system);
                    (is_its_type || claimant.is_named) && fit.holds(record, claimant)
                };
                if found[index].is_none()
                    && let Some(place) = free.iter().position(fits)
                    && self.is_conclusive(fit, claimant, claimants, found, &free)
                {
                    found[index] = Some(free.remove(place));
                }
            }
        }
    }

    /// Whether no other system and no other record could be meant by an inexact fit.
    fn is_conclusive(
        &self,
        fit: Resemblance,
        claimant: &Claimant<'_>,
        claimants: &[Claimant<'_>],
        found: &[Option<usize>],
        free: &[usize],
    ) -> bool {
        let is_rival = |other: &&Claimant<'_>| {
            other.name.is_state == claimant.name.is_state
                && fit.is_between(other.provenance, claimant.provenance)
        };
        let fits = |record: &&SystemRecord| fit.holds(record, claimant);
        match fit {
            Resemblance::NameAndProvenance | Resemblance::Provenance | Resemblance::Name => true,
            Resemblance::Signature => {
                let waiting = claimants.iter().zip(found).filter(|(_, found)| found.is_none());
                waiting.map(|(other, _)| other).filter(is_rival).count() == 1
                    && free.iter().map(|position| &self[*position]).filter(fits).count() == 1
            }
            // A one-off system comes alone, so nothing shows whether it has namesakes.
            Resemblance::Label if claimant.name.scope() == Some(ONE_OFF) => false,
            Resemblance::Path
                if claimant.name.scope() == Some(ONE_OFF) && claimant.name.is_closure() =>
            {
                false
            }
            // Where namesakes exist, one that has gone and one that has come are not the same.
            Resemblance::Path | Resemblance::Label => {
                claimants.iter().filter(is_rival).count() == 1
                    && self.iter().filter(fits).count() == 1
            }
        }
    }

    /// A vacant record of that name, or else of that name and a number.
    fn find_vacancy(&mut self, wanted: &SystemName) -> usize {
        let mut identity = wanted.clone();
        let mut count = 1;
        while self.position(&identity).is_some_and(|position| !self[position].is_vacant) {
            count += 1;
            identity.name = format!("{}@{count}", wanted.name).into();
        }
        self.find_or_add(identity)
    }
}
