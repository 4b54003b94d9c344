//! The rates at which a server sends to its clients, by type.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde::Serialize;

/// The rates are those of the last period of at least this length.
const PERIOD: Duration = Duration::from_millis(500);
const MAX_CLIENTS: usize = 200;

/// The bytes so far, by client and by type.
type Totals = BTreeMap<u64, BTreeMap<String, u64>>;

#[derive(Default)]
pub(crate) struct Traffic {
    /// The totals at the start of the present period.
    start: Option<(Instant, Totals)>,
    /// It is `None` until the program has recorded a whole period.
    pub(crate) rates: Option<Rates>,
}

/// Each rate is in bits per second.
#[derive(Clone, Serialize)]
pub(crate) struct Rates {
    rate: f64,
    count: usize,
    /// The busiest, busiest first.
    clients: Vec<Client>,
}

#[derive(Clone, Serialize)]
struct Client {
    /// It is text, since a JavaScript number cannot hold every id.
    id: String,
    rate: f64,
    /// The busiest is first.
    types: Vec<(String, f64)>,
}

impl Traffic {
    pub(crate) fn record<'a>(&mut self, entries: impl Iterator<Item = (u64, &'a str, u64)>) {
        if self.start.as_ref().is_some_and(|(time, _)| time.elapsed() < PERIOD) {
            return;
        }
        let mut totals = Totals::new();
        for (client, name, bytes) in entries {
            *totals.entry(client).or_default().entry(name.to_owned()).or_default() += bytes;
        }
        if let Some((time, before)) = &self.start {
            self.rates = Some(rates(before, &totals, time.elapsed()));
        }
        self.start = Some((Instant::now(), totals));
    }
}

fn rates(before: &Totals, after: &Totals, period: Duration) -> Rates {
    let client = |(id, totals): (&u64, &BTreeMap<String, u64>)| {
        let mut types = Vec::from_iter(totals.iter().map(|(name, total)| {
            let earlier = before.get(id).and_then(|totals| totals.get(name));
            // A total starts again when its client reconnects.
            let bytes = total.checked_sub(*earlier.unwrap_or(&0)).unwrap_or(*total);
            (name.clone(), 8.0 * bytes as f64 / period.as_secs_f64())
        }));
        types.sort_by(|a, b| b.1.total_cmp(&a.1));
        Client { id: id.to_string(), rate: types.iter().map(|(_, rate)| rate).sum(), types }
    };
    let mut clients = Vec::from_iter(after.iter().map(client));
    clients.sort_by(|a, b| b.rate.total_cmp(&a.rate));
    let rate = clients.iter().map(|client| client.rate).sum();
    clients.truncate(MAX_CLIENTS);
    Rates { rate, count: after.len(), clients }
}
