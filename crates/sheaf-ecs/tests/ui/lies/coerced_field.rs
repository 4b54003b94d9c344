use std::ops::Deref;

use sheaf_ecs::__private::Offers;
use sheaf_ecs::prelude::*;

struct Small(u8);
struct Large([u64; 9]);

impl Deref for Small {
    type Target = Large;

    fn deref(&self) -> &Large {
        &Large([0; 9])
    }
}

impl Deref for Large {
    type Target = Small;

    fn deref(&self) -> &Small {
        &Small(0)
    }
}

// `#[mixin]` hands the struct to the macro of its source, which here puts another in its place.
struct Retype;
impl Offers for Retype {}
macro_rules! Retype {
    ($($request:tt)*) => {
        #[derive(Clone, Copy)]
        struct Link {
            to: &'static Large,
        }
    };
}

#[derive(Split)]
#[mixin(Retype)]
struct Link {
    to: &'static Small,
}

fn main() {}
