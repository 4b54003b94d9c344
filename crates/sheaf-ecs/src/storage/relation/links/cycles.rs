//! Telling whether a new link would close a cycle.
//!
//! A plain search may cover the whole graph for each link. So once such searches have cost more than
//! the graph is large, each entity gets a *level* that rises along every link. A new link that rises
//! needs no search. For any other, only the entities whose levels lie between those of its ends
//! matter, and the smaller of the two groups at its ends moves.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use hashbrown::{HashMap, HashSet};

use super::{Links, RingLinks, Side};
use crate::base::entity::Entity;
use crate::base::sort::ColdSort;

/// How far apart levels start, which leaves room to put entities between them.
const GAP: i64 = 1 << 28;
/// How far past the other end a group is moved, in each attempt. Unrelated entities can have nearly
/// equal levels, which leaves no room between them. A margin takes those along.
const MARGINS: [i64; 4] = [0, GAP >> 10, GAP >> 2, GAP << 4];
/// Levels are worked out anew before they pass this, so that no difference overflows.
const HIGHEST: i64 = 1 << 61;

/// What speeds up the checks. It is derived from the links, and no part of the state.
#[derive(Default)]
pub(super) struct CycleAids {
    levels: Option<Levels>,
    /// How many entities the plain searches have visited since there were last levels.
    searched: AtomicUsize,
}

/// The level of each entity, by its index. Any will do for one without links, so the default is 0.
#[derive(Default)]
struct Levels(HashMap<u32, i64>);

impl Levels {
    fn of(&self, entity: Entity) -> i64 {
        self.0.get(&entity.index()).copied().unwrap_or(0)
    }
}

impl Links {
    /// Whether a link between these live entities would let `source` reach itself.
    #[inline]
    pub(crate) fn would_cycle(&self, source: Entity, target: Entity) -> bool {
        source == target || (self.is_end(source, Side::Target) && self.reaches(target, source))
    }

    fn reaches(&self, from: Entity, goal: Entity) -> bool {
        if self.rules.exclusive {
            return std::iter::successors(Some(from), |e| self.only_target(*e)).any(|e| e == goal);
        }
        if let Some(levels) = &self.cycle_aids.levels {
            return levels.of(from) < levels.of(goal)
                && self.smaller_group(levels, [goal, from], 0).is_none();
        }
        let mut pending = vec![from];
        let mut seen = HashSet::new();
        while let Some(entity) = pending.pop() {
            if entity == goal {
                break;
            }
            pending.extend(self.neighbours(entity, Side::Source).filter(|next| seen.insert(*next)));
        }
        self.cycle_aids.searched.fetch_add(seen.len(), Relaxed);
        from == goal || seen.contains(&goal)
    }

    /// Makes the levels rise along a link that is about to be made, if there are or should be any.
    pub(super) fn make_way_for(&mut self, ends: [Entity; 2]) {
        if *self.cycle_aids.searched.get_mut() > 2 * self.len() + 256 {
            self.cycle_aids = CycleAids { levels: self.new_levels(), ..CycleAids::default() };
        }
        let Some(mut levels) = self.cycle_aids.levels.take() else { return };
        let rises = levels.of(ends[0]) < levels.of(ends[1])
            || MARGINS.into_iter().any(|margin| {
                let group = self.smaller_group(&levels, ends, margin);
                group.is_some_and(|group| group.shift(&mut levels))
            });
        self.cycle_aids.levels = rises.then_some(levels);
    }

    /// Puts each entity one gap above the highest that leads to it. Gives `None` if there is a cycle,
    /// as there may be in links that a load has yet to check.
    fn new_levels(&self) -> Option<Levels> {
        let mut levels = Levels::default();
        let mut met = HashMap::<u32, usize>::new();
        let is_root = |entity: &Entity| !self.is_end(*entity, Side::Target);
        let mut ready: Vec<_> = self.all_sources().filter(is_root).collect();
        let mut followed = 0;
        while let Some(source) = ready.pop() {
            let above = levels.of(source) + GAP;
            for target in self.neighbours(source, Side::Source) {
                followed += 1;
                levels.0.insert(target.index(), above.max(levels.of(target)));
                let count = met.entry(target.index()).or_default();
                *count += 1;
                if *count == self.neighbours(target, Side::Target).len() {
                    ready.push(target);
                }
            }
        }
        (followed == self.len()).then_some(levels)
    }

    /// Searches in turns from both ends of a link that does not rise, and gives the group that is
    /// complete first. Gives `None` if the target reaches the source.
    fn smaller_group(
        &self,
        levels: &Levels,
        [source, target]: [Entity; 2],
        margin: i64,
    ) -> Option<Group> {
        let mut searches = [
            GroupSearch::new(self, levels, Side::Source, [target, source], margin),
            GroupSearch::new(self, levels, Side::Target, [source, target], margin),
        ];
        loop {
            for search in &mut searches {
                match search.step(self, levels) {
                    SearchStep::Unfinished => {}
                    SearchStep::Complete => return Some(std::mem::take(&mut search.group)),
                    SearchStep::Cycle => return None,
                }
            }
        }
    }
}

/// The entities that must move past the far end of a link if its near end does. Its *heights* are
/// levels times `sign`, so that a group always moves up.
#[derive(Default)]
struct Group {
    sign: i64,
    members: Vec<Entity>,
    /// The height of the far end, plus a margin.
    floor: i64,
    /// The least height among the other entities that the members lead to.
    ceiling: i64,
}

impl Group {
    /// Spreads the members, in their order, between the floor and the ceiling. Returns false, and
    /// changes nothing, if there is no room.
    fn shift(mut self, levels: &mut Levels) -> bool {
        let step = GAP.min((self.ceiling - self.floor) / (self.members.len() as i64 + 1));
        if step <= 0 {
            return false;
        }
        self.members.cold_sort_by_key(|member| self.sign * levels.of(*member));
        for (member, place) in self.members.iter().zip(1..) {
            levels.0.insert(member.index(), self.sign * (self.floor + step * place));
        }
        true
    }
}

struct GroupSearch<'l> {
    /// Which end of the links that it follows the members are.
    side: Side,
    far_end: Entity,
    group: Group,
    seen: HashSet<Entity>,
    /// The member whose links it is following, and those of them that remain.
    current: usize,
    remaining: RingLinks<'l>,
}

enum SearchStep {
    Unfinished,
    Complete,
    Cycle,
}

impl<'l> GroupSearch<'l> {
    fn new(
        links: &'l Links,
        levels: &Levels,
        side: Side,
        [near, far]: [Entity; 2],
        margin: i64,
    ) -> Self {
        let sign = if side == Side::Source { 1 } else { -1 };
        let floor = sign * levels.of(far) + margin;
        Self {
            side,
            far_end: far,
            group: Group { sign, members: vec![near], floor, ceiling: HIGHEST },
            seen: HashSet::new(),
            current: 0,
            remaining: links.neighbours(near, side),
        }
    }

    /// Follows one link, or goes on to the next member.
    fn step(&mut self, links: &'l Links, levels: &Levels) -> SearchStep {
        let group = &mut self.group;
        let Some(next) = self.remaining.next() else {
            self.current += 1;
            let Some(member) = group.members.get(self.current) else {
                return SearchStep::Complete;
            };
            self.remaining = links.neighbours(*member, self.side);
            return SearchStep::Unfinished;
        };
        let height = group.sign * levels.of(next);
        if next == self.far_end {
            return SearchStep::Cycle;
        } else if height > group.floor {
            group.ceiling = group.ceiling.min(height);
        } else if self.seen.insert(next) {
            group.members.push(next);
        }
        SearchStep::Unfinished
    }
}
