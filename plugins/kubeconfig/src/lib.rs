//! `kubectl capi kubeconfig`: which auth a kubeconfig uses and where it fails, a workload cluster's kubeconfig, and
//! who wrote an object.

mod check;
mod get;
mod secret;
mod who;

use clap::{Parser, Subcommand};
use kubectl_capi_shared::{
    cli::{ConnectionArgs, OutputArgs},
    output::{self, Output},
    report::Exit,
};

/// Explain a kubeconfig's auth, and test it step by step
#[derive(Debug, Parser)]
#[command(
    version,
    name = "kubectl-capi-kubeconfig",
    bin_name = "kubectl capi kubeconfig",
    after_help = "Examples:
  kubectl capi kubeconfig                     test the current context
  kubectl capi kubeconfig --all-contexts      test them all, with expiry dates
  kubectl capi kubeconfig --no-exec           as a client without exec plugins
  kubectl capi kubeconfig get prod --merge    add a workload cluster
  kubectl capi kubeconfig who deploy/web --audit-log audit.log"
)]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    check: check::Args,
    #[command(flatten)]
    connection: ConnectionArgs,
    #[command(flatten)]
    output: OutputArgs,
}

#[derive(Debug, Subcommand)]
enum Command {
    Get(get::Args),
    Who(who::Args),
}

pub async fn run(args: Args) -> Exit {
    let output = Output::new(&args.output);
    match &args.command {
        None => check::run(&args.check, &args.connection, output).await,
        // Passing over `--offline` in silence would open the connection that it forbids.
        Some(_) if args.check != check::Args::default() => {
            output::error(
                "--all-contexts, --in-cluster, --offline, --no-exec and --management-context do not go with get or who",
            );
            Exit::Unknown
        }
        Some(Command::Get(get)) => get::run(get, &args.connection, output).await,
        Some(Command::Who(who)) => who::run(who, &args.connection, output).await,
    }
}
