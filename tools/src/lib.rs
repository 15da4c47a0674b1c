//! What the commands `mpio` and `mpio-bench` share. This is not a public interface.

pub mod bundle;
pub mod launch;
pub mod manual;
