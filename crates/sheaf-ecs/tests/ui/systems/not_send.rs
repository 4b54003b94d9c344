use std::rc::Rc;

use sheaf_ecs::prelude::*;

fn main() {
    let window = Rc::new(0);
    Schedule::new().add(Phase::Last, move || drop(window.clone()));
}
