//! The drivers, through the interface that the engine uses.

mod confined;
mod contract;
mod names;
mod stripe;
mod stripe_damage;
mod support;
