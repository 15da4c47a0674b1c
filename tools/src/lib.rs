//! The commands mpio and mpio-bench.
