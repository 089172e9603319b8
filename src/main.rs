fn main() -> std::process::ExitCode {
    hpctop::cli::main()
}
