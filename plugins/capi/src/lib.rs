//! `kubectl capi`: the four commands in one executable, which is what krew installs.

mod args;
mod words;

use std::{ffi::OsString, process::ExitCode};

pub use args::{Args, Command};
use kubectl_capi_shared::{cli, report::Exit};

/// Runs a whole command line, the program's name included.
pub fn main(line: impl IntoIterator<Item = OsString>) -> ExitCode {
    match Args::from_words(line.into_iter().skip(1).collect()) {
        Ok(args) => cli::run(run(args.command)),
        Err(error) => error.exit(),
    }
}

async fn run(command: Command) -> Exit {
    match command {
        Command::Why(args) => kubectl_capi_why::run(args).await,
        Command::CanI(args) => kubectl_capi_can_i::run(args).await,
        Command::Kubeconfig(args) => kubectl_capi_kubeconfig::run(args).await,
    }
}
