fn main() -> std::process::ExitCode {
    kubectl_capi::main(std::env::args_os())
}
