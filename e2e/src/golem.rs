//! The `golem` program, except that with `E2E_PANIC_AT=file` one of its threads panics once that file is there.

use std::{path::Path, thread, time::Duration};

fn main() -> std::process::ExitCode {
    if let Some(file) = std::env::var_os("E2E_PANIC_AT") {
        thread::spawn(move || {
            while !Path::new(&file).exists() {
                thread::sleep(Duration::from_millis(20));
            }
            panic!("a test asked for this panic");
        });
    }
    golem::cli::main()
}
