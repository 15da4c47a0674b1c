//! A seeded simulator that runs the engine's collectives in virtual time.
