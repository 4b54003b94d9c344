//! The components of the workloads that rust-gamedev/ecs_bench_suite describes.

/// Declares `A` to `E` and `Amount`, which hold a float each, and 26 types of `Kind`.
#[macro_export]
macro_rules! suite_components {
    ($(#[$attribute:meta])?) => {
        $crate::newtypes!([$(#[$attribute])?] A(f32), B(f32), C(f32), D(f32), E(f32), Amount(f32));

        $(#[$attribute])?
        pub struct Kind<const N: usize>(pub f32);
    };
}

/// Runs `$spawn` 26 times, with `$kind` bound to a function that makes another type of `Kind`.
#[macro_export]
macro_rules! for_each_kind {
    ($kind:ident => $spawn:expr) => {
        $crate::for_each_kind!(
            @each $kind, $spawn, 0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 22 23 24 25
        )
    };
    (@each $kind:ident, $spawn:expr, $($number:literal)*) => {{
        $(
            let $kind = || Kind::<$number>(0.0);
            $spawn;
        )*
    }};
}
