//! Deciding in which order a pattern's variables get their entities.
//!
//! Conditions that share no unfilled variable are searched apart, and each search notes which other
//! variables it depends on. That lets the solver remember results, so a pattern whose links form no
//! cycle takes linear time.

use super::{Comparison, Condition, Link, MOST_SLOTS, Operand, Operator, Slot, Slots};
use crate::base::sort::ColdSort;
use crate::query::ticks::TickKind;
use crate::storage::component::ComponentId;
use crate::storage::relation::Side;

/// The slot for the entities between the two ends of a chain.
pub(super) const BETWEEN: Slot = MOST_SLOTS;

/// A test of slots that are filled.
pub(super) enum Step {
    Has(Slot, ComponentId),
    Ticked(Slot, ComponentId, TickKind),
    Same(Slot, Slot),
    /// One link, with the step's number.
    Linked(usize, Link),
    Compare(Comparison),
    All(Vec<Step>),
    Any(Vec<Step>),
    Not(Box<Step>),
    Search(Box<Search>),
}

/// Holds if `then` does with one of some candidates in `slot`.
pub(super) struct Search {
    pub(super) number: usize,
    pub(super) slot: Slot,
    pub(super) among: Candidates,
    pub(super) then: Step,
    /// The other variables that `then` reads and does not fill.
    pub(super) context: Slots,
}

pub(super) enum Candidates {
    /// Those that the link leads to from its end on this side, which is filled.
    Linked(Link, Side),
    /// The entity that this holds.
    Equal(Operand),
    /// Those with the rarest of these components, or all if there are none.
    Having(Vec<ComponentId>),
}

pub(super) struct Planner {
    pub(super) constants: Slots,
    pub(super) wildcards: Slots,
    pub(super) components: Vec<ComponentId>,
    pub(super) numbered: usize,
}

impl Planner {
    /// The step that fills the variables of `condition` beyond those that are `filled`, and tests it.
    pub(super) fn group(&mut self, condition: &Condition, filled: Slots) -> Step {
        let unfilled = condition.shares() & !filled;
        // Wildcards wait, so that no reported variable is searched for once for each of their entities.
        let named = unfilled & !self.wildcards;
        let open = if named == 0 { unfilled } else { named };
        match condition {
            Condition::All(parts) => self.conjunction(parts.iter().collect(), filled, open),
            _ if open != 0 => self.conjunction(vec![condition], filled, open),
            Condition::Any(parts) => {
                Step::Any(parts.iter().map(|part| self.group(part, filled)).collect())
            }
            Condition::Not(inner) => Step::Not(Box::new(self.group(inner, filled))),
            Condition::Has(slot, component) => Step::Has(*slot, self.note(*component)),
            Condition::Ticked(slot, one, kind) => Step::Ticked(*slot, self.note(*one), *kind),
            Condition::Link(link) if link.transitive => self.chain(link),
            Condition::Link(link) => Step::Linked(self.next_number(), link.clone()),
            Condition::Compare(Comparison {
                sides: [Operand::Entity(left), Operand::Entity(right)],
                operator: Operator::Equal,
            }) => Step::Same(*left, *right),
            Condition::Compare(comparison) => Step::Compare(comparison.clone()),
        }
    }

    fn conjunction(&mut self, parts: Vec<&Condition>, filled: Slots, open: Slots) -> Step {
        let (mut waiting, ready): (Vec<_>, Vec<_>) =
            parts.into_iter().partition(|part| part.mentions() & open != 0);
        let mut steps: Vec<_> = ready.into_iter().map(|part| self.group(part, filled)).collect();
        while let Some(first) = waiting.first() {
            let mut connected = first.mentions() & open;
            let joins = |part: &Condition, slots| part.mentions() & slots != 0;
            while let Some(more) =
                waiting.iter().find(|part| joins(part, connected) && joins(part, open & !connected))
            {
                connected |= more.mentions() & open;
            }
            let together = waiting.extract_if(.., |part| joins(part, connected)).collect();
            steps.push(self.search(together, filled, connected));
        }
        steps.cold_sort_by_key(Step::cost);
        if steps.len() == 1 { steps.remove(0) } else { Step::All(steps) }
    }

    /// Fills one of the `open` slots in the way that promises the fewest candidates.
    fn search(&mut self, mut parts: Vec<&Condition>, filled: Slots, open: Slots) -> Step {
        let offers = parts
            .iter()
            .enumerate()
            .filter_map(|(position, part)| Some((position, self.offer(part, filled, open)?)));
        let (slot, among) = match offers.min_by_key(|(_, (cost, ..))| *cost) {
            Some((position, (_, slot, among))) => {
                parts.remove(position);
                (slot, among)
            }
            None => {
                let needs = parts.iter().filter_map(|part| match part {
                    Condition::Has(slot, component) => Some((*slot, *component)),
                    _ => None,
                });
                let first = needs.clone().next();
                let slot = first.map_or(open.trailing_zeros() as Slot, |(slot, _)| slot);
                let own = needs.filter(|need| need.0 == slot).map(|(_, component)| component);
                (slot, Candidates::Having(own.collect()))
            }
        };
        let mentioned = parts.iter().fold(0, |slots, part| slots | part.mentions());
        let then = self.conjunction(parts, filled | 1 << slot, open & !(1 << slot));
        self.search_step(slot, among, then, mentioned & filled)
    }

    /// The open slot that `part` can fill, and from which candidates. The lower cost is the better.
    fn offer(
        &self,
        part: &Condition,
        filled: Slots,
        open: Slots,
    ) -> Option<(u8, Slot, Candidates)> {
        [Side::Source, Side::Target].into_iter().find_map(|side| {
            let [near, far] = [side as usize, side.opposite() as usize];
            let (cost, known, slot, among) = match part {
                Condition::Link(link) => {
                    let known = 1 << link.ends[near];
                    let fans_out = side == Side::Target || known & self.constants != 0;
                    let cost = 1 + u8::from(fans_out) + 2 * u8::from(link.transitive);
                    (cost, known, link.ends[far], Candidates::Linked(link.clone(), side))
                }
                Condition::Compare(Comparison { sides, operator: Operator::Equal }) => {
                    let Operand::Entity(slot) = sides[far] else { return None };
                    (0, sides[near].slots(), slot, Candidates::Equal(sides[near].clone()))
                }
                _ => return None,
            };
            (known & !filled == 0 && open >> slot & 1 == 1).then_some((cost, slot, among))
        })
    }

    /// Tests for a chain between two filled slots. It searches towards a constant, so that what it
    /// learns holds for every row.
    fn chain(&mut self, link: &Link) -> Step {
        let from =
            if self.constants >> link.ends[0] & 1 == 1 { Side::Target } else { Side::Source };
        let goal = link.ends[from.opposite() as usize];
        let among = Candidates::Linked(link.clone(), from);
        self.search_step(BETWEEN, among, Step::Same(BETWEEN, goal), 1 << goal)
    }

    fn search_step(&mut self, slot: Slot, among: Candidates, then: Step, reads: Slots) -> Step {
        let context = reads & !self.constants;
        Step::Search(Box::new(Search { number: self.next_number(), slot, among, then, context }))
    }

    fn next_number(&mut self) -> usize {
        self.numbered += 1;
        self.numbered - 1
    }

    fn note(&mut self, component: ComponentId) -> ComponentId {
        self.components.push(component);
        component
    }
}

impl Step {
    /// Steps of a lower cost are taken first.
    fn cost(&self) -> u8 {
        match self {
            Self::Has(..) | Self::Same(..) | Self::Ticked(..) => 0,
            Self::Linked(..) => 1,
            Self::Search(search) if search.context == 0 => 2,
            Self::Compare(_) => 3,
            Self::Search(_) => 4,
            Self::All(steps) | Self::Any(steps) => steps.iter().map(Self::cost).max().unwrap_or(0),
            Self::Not(inner) => inner.cost(),
        }
    }
}
