//! A limit on a rate that allows for bursts.

/// An amount that is spent, and that grows back with time up to its burst.
pub(crate) struct Allowance {
    left: f64,
    burst: f64,
}

impl Allowance {
    pub(crate) fn new(burst: f64) -> Self {
        Self { left: burst, burst }
    }

    /// What was earned in a long frame may all be spent in it, since it was sent over that time.
    pub(crate) fn earn(&mut self, amount: f64) {
        self.left = self.left.min(self.burst) + amount;
    }

    /// Says whether there was enough.
    pub(crate) fn spend(&mut self, amount: f64) -> bool {
        self.left -= amount;
        self.left >= 0.0
    }
}
