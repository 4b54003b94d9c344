//! Fields that are stored through serde.

use std::collections::HashMap;
use std::net::Ipv4Addr;

use serde::{Deserialize, Serialize};
use sheaf_ecs::schema::DataErrorKind;
use sheaf_ecs::{Data, Entity, Value};

use super::{bytes, decode, entity, fault};

#[derive(Data, Debug, PartialEq)]
struct Agent {
    #[data(serde)]
    brain: Brain,
    #[data(skip)]
    cache: u8,
}

#[derive(Serialize, Deserialize, Debug, Default, PartialEq)]
struct Brain {
    goals: Vec<Goal>,
    weights: HashMap<(u8, i128), f32>,
    home: Option<Ipv4Addr>,
    loose: Vec<Loose>,
    unit: (),
    #[serde(flatten)]
    extra: HashMap<String, u8>,
}

#[derive(Serialize, Deserialize, Debug, PartialEq)]
enum Goal {
    Rest,
    Chase(Entity),
    Between(Entity, char),
    Guard { post: Entity },
}

#[derive(Serialize, Deserialize, Debug, PartialEq)]
#[serde(untagged)]
enum Loose {
    Goal(Goal),
    Number(f64),
}

fn agent(first: u32) -> Agent {
    let at = |offset| entity(first + offset);
    let brain = Brain {
        goals: vec![Goal::Rest, Goal::Chase(at(0)), Goal::Between(at(1), 'x')],
        weights: (0..20).map(|key| ((key, i128::MIN), f32::INFINITY)).collect(),
        home: Some(Ipv4Addr::LOCALHOST),
        loose: vec![Loose::Number(1.5), Loose::Goal(Goal::Guard { post: at(2) })],
        unit: (),
        extra: HashMap::from([("mood".to_owned(), 3)]),
    };
    Agent { brain, cache: 0 }
}

#[test]
fn serde_fields_round_trip_with_canonical_bytes() {
    assert_eq!(bytes(&agent(0)), bytes(&agent(0)));
    assert_eq!(decode::<Agent>(&bytes(&agent(0))).unwrap(), agent(0));
    assert_eq!(agent(0).to_value().unwrap().to::<Agent>().unwrap(), agent(0));
    assert_eq!(Value::record([]).to::<Agent>().unwrap().brain, Brain::default());
}

#[test]
fn entities_in_serde_fields_are_remapped() {
    let mut moved = agent(0);
    moved.map_entities(|old| entity(old.index() + 10)).unwrap();
    assert_eq!(moved, agent(10));
}

#[test]
fn a_path_leads_into_a_serde_field_and_serde_checks_it() {
    let mut agent = Agent { cache: 7, ..agent(0) };
    agent.set_path("brain.goals[1].Chase", entity(8)).unwrap();
    assert_eq!((&agent.brain.goals[1], agent.cache), (&Goal::Chase(entity(8)), 7));

    let error = fault(agent.set_path("brain.home", "nowhere"));
    assert_eq!((error.kind(), error.path()), (DataErrorKind::Custom, "brain"));
    assert_eq!(agent.brain.home, Some(Ipv4Addr::LOCALHOST));
}
