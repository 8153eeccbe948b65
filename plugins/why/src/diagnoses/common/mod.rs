//! What several diagnoses ask of a case.

mod addons;
mod complaints;
mod controllers;
mod deletion;

pub use addons::*;
pub use complaints::*;
pub use controllers::*;
pub use deletion::*;

pub fn date(time: jiff::Timestamp) -> String {
    time.strftime("%Y-%m-%d").to_string()
}
