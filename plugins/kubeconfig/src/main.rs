use clap::Parser;
use kubectl_capi_kubeconfig::{Args, run};

fn main() -> std::process::ExitCode {
    kubectl_capi_shared::shadow::warn_if_hiding_suite("kubeconfig");
    kubectl_capi_shared::cli::run(run(Args::parse()))
}
