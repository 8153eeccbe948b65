use clap::Parser;

fn main() -> std::process::ExitCode {
    kubectl_capi_shared::cli::run(kubectl_capi_why::run(kubectl_capi_why::Args::parse()))
}
