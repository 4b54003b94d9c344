//! Tests of the public API, in one binary so that linking stays quick.

mod derives;
mod schema;
