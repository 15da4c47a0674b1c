//! The engine under the simulator: random programs against a model, and what steers its plans.

mod costs;
mod failures;
mod hints;
mod messages;
mod model;
mod own_bytes;
mod program;
mod random;
mod requests;
mod seeds;
mod traffic;
mod trial;
