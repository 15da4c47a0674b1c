//! Benchmarks of the kernels and the drivers.
