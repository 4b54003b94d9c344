//! Random text queries give what trying every entity for every variable gives.

use std::collections::{BTreeMap, HashSet};

use super::*;

const VARIABLES: [&str; 3] = ["this", "a", "b"];
const TAGS: [&str; 4] = ["Red", "Rare", "Heat", "Disabled"];
const RELATIONS: [&str; 6] = ["ChildOf", "Follows", "Likes", "Dances", "Knows", "*"];
const OPERATORS: [&str; 6] = ["==", "!=", "<", "<=", ">", ">="];

#[derive(Clone, Copy, PartialEq)]
enum Who {
    Variable(usize),
    Anyone,
    Fixed(Entity),
}

enum Term {
    Has(usize, Who),
    Changed(Who),
    Link { relation: usize, ends: [Who; 2], chain: bool },
    Same([Who; 2], bool),
    Hotter([Who; 2], usize),
    LikesMuch([Who; 2], usize, u8),
    Not(Box<Term>),
    All(Vec<Term>),
    Any(Vec<Term>),
}

type Filled = [Option<Entity>; 3];

impl Sample {
    fn who(&mut self, variables: usize) -> Who {
        match self.dice.random_range(0..10) {
            0 => Who::Anyone,
            1 => Who::Fixed(self.pick(&self.entities())),
            _ => Who::Variable(self.dice.random_range(0..variables)),
        }
    }

    fn terms(&mut self, variables: usize, depth: usize) -> Vec<Term> {
        (0..self.dice.random_range(1..4)).map(|_| self.term(variables, depth)).collect()
    }

    fn term(&mut self, variables: usize, depth: usize) -> Term {
        let mut ends = [(); 2].map(|()| self.who(variables));
        if ends[0] == ends[1] {
            ends[1] = self.who(variables);
        }
        let choice = self.dice.random_range(0..4);
        let operator = self.dice.random_range(0..6);
        match self.dice.random_range(0..if depth == 0 { 12 } else { 17 }) {
            0..3 => Term::Has(choice, ends[0]),
            3..8 => Term::Link { relation: operator, ends, chain: operator < 5 && self.one_in(3) },
            8 => Term::Changed(ends[0]),
            9 => Term::Same(ends, choice == 0),
            10 => Term::Hotter(ends, operator),
            11 => Term::LikesMuch(ends, operator, choice as u8),
            12 | 13 => Term::Not(Box::new(self.term(variables, depth - 1))),
            14 => Term::All(self.terms(variables, depth - 1)),
            _ => Term::Any(self.terms(variables, depth - 1)),
        }
    }
}

impl std::fmt::Display for Who {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Variable(number) => write!(f, "${}", VARIABLES[*number]),
            Self::Anyone => write!(f, "_"),
            Self::Fixed(entity) => write!(f, "{entity}"),
        }
    }
}

impl Term {
    fn text(&self) -> String {
        let list = |terms: &[Term], mark| Vec::from_iter(terms.iter().map(Term::text)).join(mark);
        match self {
            Self::Has(tag, Who::Variable(0)) => TAGS[*tag].to_owned(),
            Self::Has(tag, who) => format!("{}({who})", TAGS[*tag]),
            Self::Changed(who) => format!("changed(Heat({who}))"),
            Self::Link { relation, ends: [a, b], chain } => {
                format!("{}{}({a}, {b})", RELATIONS[*relation], if *chain { "+" } else { "" })
            }
            Self::Same([a, b], same) => format!("{a} {} {b}", if *same { "==" } else { "!=" }),
            Self::Hotter([a, b], operator) => {
                format!("Heat({a}).level{}Heat({b}).level", OPERATORS[*operator])
            }
            Self::LikesMuch([a, b], operator, much) => {
                format!("Likes({a},{b}).much {} {much}", OPERATORS[*operator])
            }
            Self::Not(inner) => format!("(!{})", inner.text()),
            Self::All(terms) => format!("({})", list(terms, ", ")),
            Self::Any(terms) => format!("({})", list(terms, " | ")),
        }
    }

    fn ends(&self) -> Vec<Who> {
        match self {
            Self::Has(_, who) | Self::Changed(who) => vec![*who],
            Self::Link { ends, .. } | Self::Same(ends, _) => ends.to_vec(),
            Self::Hotter(ends, _) | Self::LikesMuch(ends, ..) => ends.to_vec(),
            Self::Not(_) | Self::All(_) | Self::Any(_) => Vec::new(),
        }
    }

    /// Whether it shares the variable with the terms beside it.
    fn shares(&self, variable: usize) -> bool {
        match self {
            Self::All(terms) => terms.iter().any(|term| term.shares(variable)),
            Self::Any(terms) => terms.iter().all(|term| term.shares(variable)),
            _ => self.ends().contains(&Who::Variable(variable)),
        }
    }

    fn asks_if_disabled(&self) -> bool {
        match self {
            Self::Not(inner) => inner.asks_if_disabled(),
            Self::All(terms) | Self::Any(terms) => terms.iter().any(Self::asks_if_disabled),
            _ => matches!(self, Self::Has(3, Who::Variable(0))),
        }
    }
}

struct Oracle<'s> {
    sample: &'s Sample,
    all: Vec<Entity>,
    /// The ends of each relation's links, and then of its chains.
    links: [[HashSet<[Entity; 2]>; 2]; 5],
}

impl<'s> Oracle<'s> {
    fn new(sample: &'s Sample) -> Self {
        fn ends<R: Relation>(sample: &Sample) -> [HashSet<[Entity; 2]>; 2] {
            let targets = |one| Vec::from_iter(sample.world.targets::<R>(one));
            [false, true].map(|chain| {
                let from = |one| if chain { closure(one, targets) } else { targets(one) };
                let sources = sample.entities().into_iter();
                sources.flat_map(|one| from(one).into_iter().map(move |to| [one, to])).collect()
            })
        }
        let links = [
            ends::<ChildOf>(sample),
            ends::<Follows>(sample),
            ends::<Likes>(sample),
            ends::<Dances>(sample),
            ends::<Knows>(sample),
        ];
        Self { sample, all: sample.entities(), links }
    }

    /// Every way to fill the variables that `term` shares and `filled` lacks.
    fn fillings(&self, term: &Term, filled: Filled) -> Vec<Filled> {
        let open = (0..3).filter(|variable| filled[*variable].is_none() && term.shares(*variable));
        open.fold(vec![filled], |ways, variable| {
            let with = |mut way: Filled, entity: &Entity| {
                way[variable] = Some(*entity);
                way
            };
            ways.into_iter()
                .flat_map(|way| self.all.iter().map(move |one| with(way, one)))
                .collect()
        })
    }

    fn can_hold(&self, term: &Term, filled: Filled) -> bool {
        self.fillings(term, filled).into_iter().any(|way| self.holds(term, way))
    }

    fn holds(&self, term: &Term, filled: Filled) -> bool {
        let choices = |who: &Who| match who {
            Who::Variable(number) => vec![filled[*number].unwrap()],
            Who::Anyone => self.all.clone(),
            Who::Fixed(entity) => vec![*entity],
        };
        match term {
            Term::Not(inner) => !self.can_hold(inner, filled),
            Term::All(terms) => terms.iter().all(|term| self.holds(term, filled)),
            Term::Any(terms) => terms.iter().any(|term| self.can_hold(term, filled)),
            _ => {
                let ends = term.ends();
                let seconds = ends.get(1).map_or(vec![Entity::DANGLING], choices);
                choices(&ends[0]).iter().any(|a| seconds.iter().any(|b| self.is_fact(term, *a, *b)))
            }
        }
    }

    fn is_fact(&self, term: &Term, a: Entity, b: Entity) -> bool {
        let world = &self.sample.world;
        let compare = |a: Option<u8>, operator: usize, b: Option<u8>| {
            a.zip(b).is_some_and(|(a, b)| [a == b, a != b, a < b, a <= b, a > b, a >= b][operator])
        };
        let heat = |entity| world.get::<Heat>(entity).ok().map(|heat| heat.level);
        match *term {
            Term::Has(0, _) => world.has::<Red>(a),
            Term::Has(1, _) => world.has::<Rare>(a),
            Term::Has(2, _) => world.has::<Heat>(a),
            Term::Has(..) => world.has::<Disabled>(a),
            Term::Changed(_) => self.sample.heated.contains(&a),
            Term::Link { relation: 5, .. } => self.links.iter().any(|of| of[0].contains(&[a, b])),
            Term::Link { relation, chain, .. } => {
                self.links[relation][usize::from(chain)].contains(&[a, b])
            }
            Term::Same(_, same) => (a == b) == same,
            Term::Hotter(_, operator) => compare(heat(a), operator, heat(b)),
            Term::LikesMuch(_, operator, much) => {
                compare(world.relation::<Likes>(a, b).ok().map(|it| it.much), operator, Some(much))
            }
            _ => unreachable!(),
        }
    }

    fn check(&self, term: &Term) {
        let Sample { world, since, .. } = self.sample;
        let text = format!("Serial, {}", term.text());
        let query = world.parse_query(&text).unwrap().since(*since).work_limit(u64::MAX);
        let bindings = world.bindings(&query).unwrap();
        let number = |name| VARIABLES.iter().position(|own| *own == name).unwrap();
        let order = Vec::from_iter(bindings.variables().map(number));
        assert!((1..3).all(|one| order.contains(&one) == term.shares(one)), "{text}");

        let mut expected = Vec::new();
        let is_seen = |one: &&Entity| self.sample.is_enabled(**one) || term.asks_if_disabled();
        for this in self.all.iter().filter(is_seen) {
            let ways = self.fillings(term, [Some(*this), None, None]).into_iter();
            let rows = ways.filter(|way| self.holds(term, *way)).map(|way| {
                let row = Vec::from_iter(order.iter().map(|variable| way[*variable].unwrap()));
                (Vec::from_iter(row.iter().map(|entity| entity.index())), row)
            });
            expected.extend(BTreeMap::from_iter(rows).into_values());
        }
        assert_eq!(Vec::from_iter(bindings.iter().map(|one| one.entities())), expected, "{text}");
        let mut selected = Vec::from_iter(expected.iter().map(|row| row[0]));
        selected.dedup();
        assert_eq!(Vec::from_iter(world.select(&query).unwrap().entities()), selected, "{text}");
    }
}

fn same_as_typed<F: sheaf_ecs::Filter>(sample: &Sample, text: &str) {
    let Sample { world, since, .. } = sample;
    let typed = Vec::from_iter(world.query::<Entity>().filter::<F>().since(*since));
    let query = world.parse_query(text).unwrap().since(*since);
    assert_eq!(Vec::from_iter(world.select(&query).unwrap().entities()), typed, "{text}");
}

proptest! {
    #![proptest_config(config(40))]

    #[test]
    fn any_query_on_a_small_world_is_solved(dice in dice(), size in 1..9_usize) {
        let mut sample = Sample::new(dice, size);
        let terms = Vec::from_iter((0..30).map(|_| Term::All(sample.terms(3, 2))));
        let oracle = Oracle::new(&sample);
        terms.iter().for_each(|term| oracle.check(term));
    }

    /// These worlds are large enough for a join to start from its far end.
    #[test]
    fn the_plan_changes_neither_results_nor_order(dice in dice()) {
        let mut sample = Sample::new(dice, 48);
        let terms = Vec::from_iter((0..6).map(|_| Term::All(sample.terms(2, 1))));
        let oracle = Oracle::new(&sample);
        terms.iter().for_each(|term| oracle.check(term));
    }

    #[test]
    fn text_and_types_agree_on_large_worlds(dice in dice()) {
        let mut sample = Sample::new(dice, 900);
        for _ in 0..2 {
            let sample = &mut sample;
            same_as_typed::<AnyTarget<Follows, Without<Red>>>(sample, "Follows($this, $x), !Red($x)");
            same_as_typed::<Not<AnyTarget<ChildOf, With<Rare>>>>(sample, "!(ChildOf($this, $x), Rare($x))");
            same_as_typed::<(With<Rare>, Related<Follows>)>(sample, "Rare, Follows($this, _)");
            same_as_typed::<AnyAncestor<Follows, With<Rare>>>(sample, "Rare($x), Follows+($this, $x)");
            same_as_typed::<AnyAncestor<Likes, Changed<Heat>>>(sample, "Likes+($this, $x), changed(Heat($x))");
            same_as_typed::<AnySource<Likes, AnyTarget<ChildOf, With<Red>>>>(
                sample,
                "Red($y), ChildOf($x, $y), Likes($x, $this)",
            );
            sample.disturb();
        }
    }
}
