//! Conditions that are joined by `and`, `or` and `not`, and sets that are named by types.

use super::*;
use crate::fixtures::error_of;

#[test]
fn joined_conditions_answer_and_ask_as_rust_does() {
    for bits in 0..16 {
        on_either_path(|mut schedule| {
            let diary = Diary::new();
            let part = |number: u8| {
                let diary = diary.share();
                move || {
                    diary.note(number);
                    bits >> number & 1 == 1
                }
            };
            let [a, b, c, d] = [0, 1, 2, 3].map(part);
            #[expect(clippy::nonminimal_bool, reason = "it has the form of the condition")]
            let answer = (a() && !(b() || !c())) || d();
            let mut asked = diary.take();
            asked.extend(answer.then_some(9));
            for is_negated in [false, true] {
                let [a, b, c, d] = [0, 1, 2, 3].map(part);
                let condition = a.and(not(b.or(not(c)))).or(d);
                let system = match is_negated {
                    true => diary.noting(9).run_unless(not(condition)),
                    false => diary.noting(9).run_if(condition),
                };
                schedule.add(Phase::Update, system.named("gated"));
                schedule.run(&mut World::new(), FRAME).unwrap();
                assert_eq!(diary.take(), asked);
                schedule.remove("gated");
            }
        });
    }
}

#[test]
fn a_part_is_fetched_only_when_it_is_asked_and_cannot_conflict_with_another() {
    let diary = Diary::new();
    let is_even = |score: Res<Score>| score.0.is_multiple_of(2);
    let raise = |mut score: ResMut<Score>| std::mem::replace(&mut score.0, 1) == 0;
    let mut schedule = fixed!(diary.noting(()).in_set("play"));
    schedule.configure_set("play").run_if(resource_exists::<Score>().and(is_even).and(raise));
    schedule.step(&mut World::new()).unwrap();
    let mut world = scored_world();
    (0..2).for_each(|_| schedule.step(&mut world).unwrap());
    assert_eq!(diary.take().len(), 1);
}

#[test]
fn a_part_that_was_not_asked_has_missed_no_change() {
    #[derive(Component)]
    #[component(tracked)]
    struct Hull;

    let diary = Diary::new();
    let has_news = |hulls: Query<&Hull, Added<Hull>>| hulls.count() > 0;
    let mut schedule = fixed!(diary.noting(()).run_if(resource_exists::<Score>().and(has_news)));
    let mut world = World::new();
    world.spawn(Hull);
    schedule.step(&mut world).unwrap();
    world.init_resource::<Score>();
    (0..2).for_each(|_| schedule.step(&mut world).unwrap());
    assert_eq!(diary.take().len(), 1);
}

#[test]
fn a_part_that_fails_lets_nothing_run_even_if_it_is_negated() {
    let diary = Diary::new();
    let mut schedule = fixed!(diary.noting(()).run_if(not((|_: Res<Score>| false).and(|| true))));
    assert!(error_of(schedule.step(&mut World::new())).contains("Score"));
    assert_eq!(diary.take(), []);
}

#[test]
fn the_values_of_a_type_name_sets() {
    #[derive(Debug)]
    enum Stage {
        Input,
        Motion,
    }
    impl SystemSet for Stage {}

    #[derive(Debug)]
    struct Input;
    impl SystemSet for Input {}

    let diary = Diary::new();
    let mut schedule = fixed!((
        diary.noting("move").in_set(Stage::Motion),
        diary.noting("other type").in_set(Input),
        diary.noting("string").in_set(&String::from("Input")).run_if(|| true),
        diary.noting("steer").in_set(Stage::Input),
    ));
    schedule.configure_set(Stage::Motion).after(Stage::Input);
    schedule.configure_set(Input).run_if(|| false);
    schedule.step(&mut World::new()).unwrap();
    assert_eq!(diary.take(), ["steer", "move", "string"]);
    assert_eq!(schedule.remove(Stage::Input), 1);
    assert!(error_of(fixed!((|| {}).after(Stage::Motion)).check()).contains("`Motion`"));
}
