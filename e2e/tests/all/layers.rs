//! Imports run one way.

use std::path::{Path, PathBuf};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn sources(path: PathBuf) -> Vec<PathBuf> {
    match std::fs::read_dir(&path) {
        Ok(files) => files.flat_map(|file| sources(file.unwrap().path())).collect(),
        Err(_) if path.extension().is_some_and(|extension| extension != "rs") => Vec::new(),
        Err(_) => vec![path.with_extension("rs")],
    }
}

/// The first segment of each path that starts with `crate::`, braces unfolded.
fn imported(source: &str) -> Vec<String> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let word = |text: &str| text.trim_start().chars().take_while(|c| is_word(*c)).collect::<String>();
    let mut names = Vec::new();
    for rest in source.split("crate::").skip(1) {
        names.push(word(rest));
        let mut depth = 0;
        for (at, c) in rest.char_indices().take_while(|_| rest.starts_with('{')) {
            depth += i32::from(c == '{') - i32::from(c == '}');
            match (depth, c) {
                (0, _) => break,
                (1, '{' | ',') => names.push(word(&rest[at + 1..])),
                _ => {}
            }
        }
    }
    names
}

/// Each of `layers` may import only those after it.
fn check(package: &str, layers: &[&str]) {
    let src = root().join(package).join("src");
    let lib = std::fs::read_to_string(src.join("lib.rs")).unwrap();
    let declared: Vec<_> = lib
        .lines()
        .filter_map(|line| line.trim_start_matches("pub ").strip_prefix("mod ")?.strip_suffix(';'))
        .collect();
    assert_eq!(declared, layers, "every module of {package} needs its place");

    for (place, layer) in layers.iter().enumerate() {
        for file in sources(src.join(layer)) {
            for name in imported(&std::fs::read_to_string(&file).unwrap()) {
                // A capital letter is one of the crate's exports, which are for its top layer.
                let upward = layers[..place].contains(&name.as_str())
                    || (place > 0 && name.starts_with(char::is_uppercase));
                assert!(!upward, "{} imports {name}", file.display());
            }
        }
    }
}

#[test]
fn the_servers_modules_import_downward() {
    check(
        "styx-server",
        &[
            "cli",
            "app",
            "market",
            "lethe",
            "reputation",
            "recall",
            "clade",
            "vault",
            "treasury",
            "payments",
            "identity",
            "audit_log",
            "ledger",
            "jobs",
            "http",
            "backends",
            "metrics",
            "config",
        ],
    );
}

#[test]
fn the_golems_modules_import_downward() {
    check(
        "golem-agent",
        &[
            "cli",
            "tui",
            "mcp",
            "gateway",
            "phrases",
            "api",
            "facade",
            "browse",
            "sleepwalker",
            "life",
            "chain",
            "styx",
            "grimoire",
            "reasoner",
            "exchange",
            "home",
            "events",
            "error",
        ],
    );
}

#[test]
fn the_command_line_reaches_a_golem_only_through_the_facade() {
    for file in sources(root().join("golem-agent/src/cli")) {
        let names = imported(&std::fs::read_to_string(&file).unwrap());
        assert!(
            !names.iter().any(|name| [
                "facade",
                "browse",
                "sleepwalker",
                "life",
                "chain",
                "styx",
                "grimoire"
            ]
            .contains(&name.as_str())),
            "{}",
            file.display()
        );
    }
}

#[test]
fn the_server_and_the_golem_meet_only_in_the_shared_crates() {
    for (package, forbidden) in [
        (
            "shared-proto",
            &["shared-search", "styx-server", "golem-agent", "tokio", "ureq", "sqlx", "rusqlite"][..],
        ),
        ("shared-search", &["styx-server", "golem-agent"]),
        ("styx-server", &["golem-agent"]),
        ("golem-agent", &["styx-server", "sqlx", "aws-sdk-s3"]),
    ] {
        let manifest = std::fs::read_to_string(root().join(package).join("Cargo.toml")).unwrap();
        assert!(
            !manifest.lines().any(|line| forbidden.iter().any(|name| line.starts_with(name))),
            "{package}"
        );
    }
}

#[test]
fn imports_are_found_however_they_are_written() {
    let names = imported("use crate::{\n a::{x, y},\n b,\n};\nfn f() { crate::c::g(1, 2) }");
    assert_eq!(names.into_iter().filter(|name| !name.is_empty()).collect::<Vec<_>>(), ["a", "b", "c"]);
}
