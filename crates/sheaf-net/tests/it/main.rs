//! Servers and clients, played against each other in memory and over the loopback interface.

mod budget;
mod churn;
mod connections;
mod features;
mod game;
mod hostile;
mod interest;
mod messages;
mod pairs;
mod prediction;
mod replication;
mod rig;
mod states;
mod survive;
#[cfg(feature = "udp")]
mod udp;
mod worlds;
