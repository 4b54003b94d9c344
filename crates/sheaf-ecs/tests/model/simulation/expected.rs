//! What the game should hold and its systems should notice, kept in plain lists.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use proptest::sample::Index;
use sheaf_ecs::Entity;

use super::agents::Walk;
use super::game::*;
use crate::fixtures::sorted;

#[derive(Clone, Debug)]
pub struct Being {
    pub health: Option<u32>,
    /// It stays `Unsaid` only for an entity that was spawned while there was no state to join.
    pub owner: Owner,
    pub parent: Option<usize>,
    /// Whether its spawn said who owns it.
    has_chosen: bool,
    is_paused_by_hand: bool,
    pub was_cheered: bool,
}

/// What has happened since one listener last ran.
#[derive(Clone, Default)]
struct Inbox {
    runs: u32,
    pings_read: u32,
    added: BTreeSet<usize>,
    changed: BTreeSet<usize>,
    removed: Vec<usize>,
    parents: BTreeSet<usize>,
    knows_weather: bool,
}

#[derive(Clone)]
pub struct Expected {
    /// The live entities, by number.
    pub beings: BTreeMap<usize, Being>,
    pub spawned: usize,
    pub stack: Vec<State>,
    pub pings_sent: u32,
    pub steps: u64,
    pub weather: u32,
    pub cheers: u64,
    pub walk: Walk,
    /// The id of each being by number, as of the latest action.
    ids: Vec<Entity>,
    /// The entities that had a child which was spawned and despawned by one barrier. That makes no
    /// link if the barrier merges the two commands, which depends on the commands between them.
    pub doubtful_parents: BTreeSet<usize>,
    /// The number of the first entity that the barrier which is under way spawns.
    first_staged: Option<usize>,
    unstepped: Duration,
    inboxes: BTreeMap<Listener, Inbox>,
}

impl Expected {
    pub fn new() -> Self {
        use Listener::*;
        let listeners =
            [First, EveryStep, EveryThirdStep, AfterTheSender, InLevel, Last, Forecaster];
        Self {
            beings: BTreeMap::new(),
            spawned: 0,
            stack: Vec::new(),
            pings_sent: 0,
            steps: 0,
            weather: 0,
            cheers: 0,
            walk: Walk::new(),
            ids: Vec::new(),
            doubtful_parents: BTreeSet::new(),
            first_staged: None,
            unstepped: Duration::ZERO,
            inboxes: listeners.map(|name| (name, Inbox::default())).into(),
        }
    }

    /// Learns the ids that the world has handed out, on which chance depends.
    pub fn learn_ids(&mut self, ids: &[Entity]) {
        self.ids = ids.to_vec();
        self.walk.set_population(self.beings.keys().map(|who| ids[*who]));
    }

    fn is_covered_in(&self, being: &Being, state: State) -> bool {
        being.owner == Owner::Given(state) && self.is_covered(state)
    }

    pub fn is_covered(&self, state: State) -> bool {
        !runs(&self.stack, state)
    }

    pub fn is_paused(&self, being: &Being) -> bool {
        being.is_paused_by_hand
            || self.is_covered_in(being, State::Level)
            || self.is_covered_in(being, State::Battle)
    }

    pub fn is_disabled(&self, being: &Being) -> bool {
        self.is_covered_in(being, State::Menu)
    }

    /// Runs a frame, and completes `script` with the changes that can be made.
    pub fn frame(
        &mut self,
        length: Duration,
        script: &mut Script,
        wishes: &[Change<Index>],
        log: &mut Log<usize>,
    ) {
        self.listen(Listener::First, log);
        self.unstepped += length;
        let mut steps = 0;
        while self.unstepped >= STEP {
            self.unstepped -= STEP;
            steps += 1;
        }
        (0..steps.min(MAX_STEPS)).for_each(|_| self.step(log));

        self.pings_sent = script.pings.end;
        for (who, being) in self.beings.clone() {
            let rests = self.is_paused(&being) || self.is_disabled(&being);
            if let Some(health) = being.health.filter(|_| script.heals && !rests) {
                self.set_health(who, health + 1);
            }
        }
        self.listen(Listener::AfterTheSender, log);
        if runs(&self.stack, State::Level) {
            self.listen(Listener::InLevel, log);
        }
        self.first_staged = Some(self.spawned);
        script.changes = wishes.iter().filter_map(|wish| self.grant(*wish, log)).collect();
        self.first_staged = None;
        if script.mishap != Some(Mishap::Panic) {
            self.listen(Listener::Last, log);
        }
    }

    pub fn step(&mut self, log: &mut Log<usize>) {
        self.steps += 1;
        let awake =
            self.beings.iter().filter(|(_, it)| !self.is_paused(it) && !self.is_disabled(it));
        let walkers = awake.map(|(who, _)| self.ids[*who]).collect();
        self.walk.step(walkers);
        self.listen(Listener::EveryStep, log);
        let forecaster = self.inboxes.get_mut(&Listener::Forecaster).unwrap();
        if !std::mem::replace(&mut forecaster.knows_weather, true) {
            let heard = Heard { weather: Some(self.weather), ..Heard::default() };
            log.heard.entry(Listener::Forecaster).or_default().push(heard);
        }
        if self.steps.is_multiple_of(3) {
            self.listen(Listener::EveryThirdStep, log);
        }
    }

    fn listen(&mut self, name: Listener, log: &mut Log<usize>) {
        let runs = self.inboxes[&name].runs + 1;
        let emptied =
            Inbox { runs, pings_read: self.pings_sent, knows_weather: true, ..Inbox::default() };
        let inbox = self.inboxes.insert(name, emptied).unwrap();
        let with_health = |who: usize| (who, self.beings[&who].health.unwrap());
        log.heard.entry(name).or_default().push(Heard {
            runs,
            pings: (inbox.pings_read..self.pings_sent).collect(),
            added: inbox.added.into_iter().collect(),
            changed: inbox.changed.into_iter().map(with_health).collect(),
            removed: sorted(inbox.removed),
            parents: inbox
                .parents
                .into_iter()
                .filter(|who| self.beings.contains_key(who))
                .collect(),
            weather: (!inbox.knows_weather).then_some(self.weather),
        });
    }

    /// Makes the change and says which entities it was about, unless the world would refuse it.
    pub fn grant(&mut self, wish: Change<Index>, log: &mut Log<usize>) -> Option<Change> {
        // Few targets, so that most get several changes in one barrier.
        let latest = Vec::from_iter(self.beings.keys().rev().take(5).copied());
        let pick = |who: Index| (!latest.is_empty()).then(|| *who.get(&latest));
        let change = match wish {
            Change::Spawn { owner: Owner::Given(state), .. } if !self.stack.contains(&state) => {
                None?
            }
            Change::Spawn { health, owner, parent } => {
                Change::Spawn { health, owner, parent: parent.and_then(pick) }
            }
            Change::SetHealth(who, health) => Change::SetHealth(pick(who)?, health),
            Change::RemoveHealth(who) => Change::RemoveHealth(pick(who)?),
            Change::Despawn(who) => Change::Despawn(pick(who)?),
            Change::Adopt(first, second) => {
                // A child is younger than its parent, so there is no cycle.
                let [first, second] = [pick(first)?, pick(second)?];
                (first != second).then_some(Change::Adopt(first.max(second), first.min(second)))?
            }
            Change::Pause(who) => Change::Pause(pick(who)?),
            Change::Cheer(who) => Change::Cheer(pick(who)?),
            Change::SetWeather(weather) => Change::SetWeather(weather),
            Change::Push(state) => Change::Push(state),
            Change::Pop => Change::Pop,
            Change::Switch(state) => Change::Switch(state),
            Change::End(state) => Change::End(state),
        };
        self.make(change, log).map(|()| change)
    }

    fn make(&mut self, change: Change, log: &mut Log<usize>) -> Option<()> {
        match change {
            Change::Spawn { health, owner, parent } => {
                let inherited = parent.map_or(Owner::Unsaid, |parent| self.owner_under(parent));
                let decided = [owner, inherited].into_iter().find(|it| *it != Owner::Unsaid);
                let being = Being {
                    health: None,
                    owner: decided.unwrap_or(self.on_top()),
                    parent,
                    has_chosen: owner != Owner::Unsaid,
                    is_paused_by_hand: false,
                    was_cheered: false,
                };
                self.beings.insert(self.spawned, being);
                self.note_parent(parent);
                self.set_health(self.spawned, health);
                self.spawned += 1;
            }
            Change::SetHealth(who, health) => self.set_health(who, health),
            Change::RemoveHealth(who) => self.remove_health(who),
            Change::Despawn(who) => self.despawn(who),
            Change::Adopt(child, parent) => {
                let former = self.beings[&child].parent;
                if former != Some(parent) {
                    self.note_parent(former);
                    self.note_parent(Some(parent));
                }
                self.adopt(child, parent);
            }
            Change::Pause(who) => self.beings.get_mut(&who).unwrap().is_paused_by_hand = true,
            Change::Cheer(who) => self.cheer(who),
            Change::SetWeather(weather) => {
                self.weather = weather;
                self.inboxes.values_mut().for_each(|inbox| inbox.knows_weather = false);
            }
            Change::Push(state) => {
                self.restack(None, Some((state, state == State::Battle)), log)?
            }
            Change::Pop => self.restack(Some(*self.stack.last()?), None, log)?,
            Change::End(state) if self.stack.contains(&state) => {
                self.restack(Some(state), None, log)?
            }
            Change::End(_) => return None,
            Change::Switch(new) => {
                let is_rival = |old: &State| (*old == State::Chat) == (new == State::Chat);
                let old = match running(&self.stack).into_iter().rfind(is_rival) {
                    Some(State::Level) if new == State::Battle => None,
                    Some(State::Battle) if new != State::Battle => Some(State::Level),
                    highest => highest,
                };
                self.restack(old, Some((new, true)), log)?;
            }
        }
        Some(())
    }

    fn cheer(&mut self, who: usize) {
        self.cheers += 1;
        let being = self.beings.get_mut(&who).unwrap();
        being.was_cheered = true;
        let parent = being.parent;
        let health = being.health.map(|health| health + 1);
        if let Some(health) = health {
            self.set_health(who, health);
        }
        if let Some(parent) = parent.filter(|_| health.is_none_or(|health| health % 4 != 0)) {
            self.cheer(parent);
        }
    }

    fn on_top(&self) -> Owner {
        let highest = self.stack.iter().rfind(|state| **state != State::Chat);
        highest.map_or(Owner::Unsaid, |top| Owner::Given(*top))
    }

    /// What a child takes from `parent`. An entity without a state passes on what its own parent says.
    fn owner_under(&self, parent: usize) -> Owner {
        let being = &self.beings[&parent];
        let above = being.parent.map(|above| self.owner_under(above));
        match being.owner {
            Owner::Given(state) => Owner::Given(state),
            _ if being.has_chosen || above == Some(Owner::Nobody) => Owner::Nobody,
            _ => Owner::Unsaid,
        }
    }

    fn adopt(&mut self, child: usize, parent: usize) {
        self.beings.get_mut(&child).unwrap().parent = Some(parent);
        let old = state_of(self.beings[&child].owner);
        let new = self.owner_under(parent);
        let height = |state| self.stack.iter().position(|one| Some(*one) == state);
        let may_move = old == state_of(self.on_top()) || height(state_of(new)) < height(old);
        if new != Owner::Unsaid && may_move {
            self.move_family(child, old, new);
        }
    }

    fn move_family(&mut self, who: usize, old: Option<State>, new: Owner) {
        let being = self.beings.get_mut(&who).unwrap();
        if !being.has_chosen && state_of(being.owner) == old {
            being.owner = new;
            for (child, being) in self.beings.clone() {
                if being.parent == Some(who) {
                    self.move_family(child, old, new);
                }
            }
        }
    }

    /// Ends one state and begins another, which may go below a running overlay. `None` if the world
    /// would refuse that.
    fn restack(
        &mut self,
        old: Option<State>,
        new: Option<(State, bool)>,
        log: &mut Log<usize>,
    ) -> Option<()> {
        let ends = |state: &State| {
            old == Some(*state) || (old, *state) == (Some(State::Level), State::Battle)
        };
        let (ended, mut stack): (Vec<_>, Vec<_>) = self.stack.iter().copied().partition(ends);
        let was_running = running(&self.stack);
        if let Some((state, goes_below)) = new {
            if stack.contains(&state) || (state == State::Battle && !runs(&stack, State::Level)) {
                return None;
            }
            let is_below = goes_below
                && stack.last() == Some(&State::Chat)
                && was_running.contains(&State::Chat);
            stack.insert(stack.len() - usize::from(is_below), state);
        }
        let entered = new.map(|(state, _)| state);
        let is_blurred = |state: &State| !ends(state) && !runs(&stack, *state);
        let is_focused = |state: &State| !was_running.contains(state) && Some(*state) != entered;
        log.callbacks.extend(ended.iter().rev().map(|state| ("exit", *state)));
        log.callbacks
            .extend(was_running.iter().copied().rev().filter(is_blurred).map(|it| ("blur", it)));
        log.callbacks
            .extend(running(&stack).into_iter().filter(is_focused).map(|it| ("focus", it)));
        log.callbacks.extend(entered.map(|state| ("enter", state)));
        self.despawn_all(&|being| ended.iter().any(|state| being.owner == Owner::Given(*state)));
        self.stack = stack;
        Some(())
    }

    fn despawn_all(&mut self, is_doomed: &dyn Fn(&Being) -> bool) {
        while let Some((who, _)) = self.beings.iter().find(|(_, being)| is_doomed(being)) {
            self.despawn(*who);
        }
    }

    fn despawn(&mut self, who: usize) {
        self.remove_health(who);
        let parent = self.beings.remove(&who).and_then(|being| being.parent);
        self.note_parent(parent);
        if self.first_staged.is_some_and(|first| who >= first) {
            self.doubtful_parents.extend(parent);
        }
        self.despawn_all(&|being| being.parent == Some(who));
    }

    fn note_parent(&mut self, parent: Option<usize>) {
        self.inboxes.values_mut().for_each(|inbox| inbox.parents.extend(parent));
    }

    fn set_health(&mut self, who: usize, health: u32) {
        let is_new = self.beings.get_mut(&who).unwrap().health.replace(health).is_none();
        for inbox in self.inboxes.values_mut() {
            inbox.changed.insert(who);
            inbox.added.extend(is_new.then_some(who));
        }
    }

    fn remove_health(&mut self, who: usize) {
        if self.beings.get_mut(&who).unwrap().health.take().is_some() {
            for inbox in self.inboxes.values_mut() {
                inbox.added.remove(&who);
                inbox.changed.remove(&who);
                inbox.removed.push(who);
            }
        }
    }
}

fn state_of(owner: Owner) -> Option<State> {
    if let Owner::Given(state) = owner { Some(state) } else { None }
}

/// Whether `state` is on the stack, with nothing above it that covers it.
fn runs(stack: &[State], state: State) -> bool {
    let spares =
        |above: State| above == State::Chat || (state, above) == (State::Level, State::Battle);
    let mut from_the_top = stack.iter().copied().rev();
    from_the_top.find(|other| *other == state || !spares(*other)) == Some(state)
}

/// The states that run, bottom first.
fn running(stack: &[State]) -> Vec<State> {
    stack.iter().copied().filter(|state| runs(stack, *state)).collect()
}
