//! `kubectl capi pivot` between two real API servers, with the real garbage collector and stand-in controllers.
//! A test whose name starts with `d` and a number is of that danger in docs/pivot.md.

mod crashes;
mod fleet;
mod moves;
mod providers;
mod refusals;
mod scene;
mod side;
mod sleeps;
mod trouble;
