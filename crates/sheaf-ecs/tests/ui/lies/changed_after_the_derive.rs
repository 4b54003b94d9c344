use sheaf_ecs::__private::Offers;
use sheaf_ecs::prelude::*;

// `#[mixin]` hands the struct to the macro of its source, which here puts another in its place.
struct Union;
impl Offers for Union {}
macro_rules! Union {
    ($($request:tt)*) => {
        #[derive(Clone, Copy)]
        union Bits {
            all: u64,
            none: (),
        }
    };
}

#[derive(Split)]
#[mixin(Union)]
struct Bits {
    all: u64,
}

fn main() {}
