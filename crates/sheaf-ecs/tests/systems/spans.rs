//! The spans of the `tracing` feature.

use std::fmt::Debug;

use tracing::field::Field;
use tracing::span::{Attributes, Id, Record};

use super::*;

impl tracing::Subscriber for Diary<String> {
    fn enabled(&self, _: &tracing::Metadata) -> bool {
        true
    }

    fn new_span(&self, span: &Attributes) -> Id {
        let mut text = span.metadata().name().to_owned();
        span.record(&mut |_: &Field, value: &dyn Debug| text += &format!(" {value:?}"));
        self.note(text.replace('"', ""));
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn event(&self, _: &tracing::Event) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

#[test]
fn each_phase_system_and_barrier_has_a_span() {
    fn steer() {}
    // With a single subscriber, tracing asks only the thread that first reaches a span whether it
    // is wanted, and that may be another test's.
    let _second = tracing::Dispatch::new(Diary::new());
    let (diary, mut schedule) = (Diary::new(), schedule_of(Phase::Update, steer.into_systems()));
    let frame = || schedule.run(&mut World::new(), FRAME).unwrap();
    tracing::subscriber::with_default(diary.share(), frame);
    assert_eq!(diary.take(), ["barrier", "phase Update", "system steer", "barrier"]);
}
