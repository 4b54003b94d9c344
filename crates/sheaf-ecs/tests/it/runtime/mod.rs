//! Components, values and queries that are only known at run time.

mod names;
