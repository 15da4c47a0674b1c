//! Tests that run real programs under mpio.
