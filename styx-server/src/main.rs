fn main() -> std::process::ExitCode {
    styx_server::cli::main()
}
