//! The `golem` program, as it is.

fn main() -> std::process::ExitCode {
    golem::cli::main()
}
