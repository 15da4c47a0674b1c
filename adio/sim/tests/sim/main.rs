//! The engine under the simulator: random programs against a model, and what steers its plans.

mod model;
mod program;
mod random;
