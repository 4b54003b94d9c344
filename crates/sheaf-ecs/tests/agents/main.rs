//! What agent models need: random numbers, orders of visiting, sorted rows and exact sums.

#[cfg(all(feature = "random", feature = "space"))]
mod placing;
#[cfg(feature = "random")]
mod random;
mod reducing;
mod row_order;
#[cfg(feature = "random")]
mod visits;
