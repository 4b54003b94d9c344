//! `Debug` for public types that have nothing to show.

/// Implements `Debug` as the type's name, with no bounds beyond those in the brackets.
macro_rules! debug_by_name {
    ($([$($parameters:tt)*] $name:ident<$($argument:tt),*>;)*) => {$(
        impl<$($parameters)*> std::fmt::Debug for $name<$($argument),*> {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    )*};
}
