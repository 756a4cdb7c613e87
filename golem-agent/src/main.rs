fn main() -> std::process::ExitCode {
    golem::cli::main()
}
