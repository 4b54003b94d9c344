//! `Copy` for types whose parameters are only markers.

/// Implements `Copy` and `Clone` with no bounds beyond those in the brackets, unlike the derives.
macro_rules! always_copy {
    ($([$($parameters:tt)*] $name:ty;)*) => {$(
        impl<$($parameters)*> Copy for $name {}

        impl<$($parameters)*> Clone for $name {
            #[inline(always)]
            fn clone(&self) -> Self {
                *self
            }
        }
    )*};
}
