//! Benchmarks of the kernels, the drivers and tuning.
