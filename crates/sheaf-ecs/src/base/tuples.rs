//! Implementing a trait for tuples of every supported length.

/// Calls `$implement!` with the type names and field numbers of each tuple of up to 16 parts.
macro_rules! for_tuples {
    ($implement:ident) => {
        for_tuples!($implement []
            P0 0, P1 1, P2 2, P3 3, P4 4, P5 5, P6 6, P7 7,
            P8 8, P9 9, P10 10, P11 11, P12 12, P13 13, P14 14, P15 15,
        );
    };
    ($implement:ident [$($P:ident $n:tt,)*]) => {
        $implement!($($P $n),*);
    };
    ($implement:ident [$($P:ident $n:tt,)*] $Next:ident $next:tt, $($rest:tt)*) => {
        $implement!($($P $n),*);
        for_tuples!($implement [$($P $n,)* $Next $next,] $($rest)*);
    };
}
