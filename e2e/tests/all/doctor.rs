//! `golem doctor`, and the settings and key files that it finds as people save them.

use std::{fs, os::unix::fs::PermissionsExt};

use serde_json::Value;
use shared_proto::time::days;

use crate::support::{Cli, Stack, Terminal, World, eventually};

/// Whether it passed, and each check that is not ok, with what is said of it.
fn complaints(cli: &Cli) -> (bool, String) {
    let output = cli.run(&["doctor", "--json"]);
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let unwell = report["checks"].as_array().unwrap().iter().filter(|it| it["health"] != "ok");
    let words = |it: &Value| ["check", "health", "detail"].map(|name| it[name].as_str().unwrap()).join(" ");
    (output.status.success(), unwell.map(words).collect::<Vec<_>>().join("\n"))
}

#[track_caller]
fn finds(cli: &Cli, passes: bool, words: &[&str]) {
    let (passed, said) = complaints(cli);
    assert!(passed == passes && words.iter().all(|word| said.contains(word)), "{said}");
}

#[test]
fn each_fault_is_found_with_its_remedy() {
    let world = World::start(Stack::Embedded);
    finds(&world.cli("ada"), false, &["golem failed", "golem init"]);
    let ada = world.cli("ada").init("ada");
    ada.text(&["remember", "Gas is cheap at dawn"]);
    finds(&ada, true, &["backup warning", "golem sync"]);
    ada.text(&["sync"]);
    assert_eq!(complaints(&ada), (true, String::new()));
    let shown = ada.text(&["doctor"]);
    assert!(
        ["server", "keys", "clock", "model", "credit", "backup"].iter().all(|check| shown.contains(check))
    );

    finds(&ada.with("GOLEM_MODEL", "./no-such-model"), false, &["model failed", "no-such-model"]);
    finds(&ada.with("BARDO_STYX_URL", &format!("{}/wrong", world.url)), false, &["server failed"]);
    fs::set_permissions(world.path("alice.key"), fs::Permissions::from_mode(0o644)).unwrap();
    finds(&ada, true, &["keys warning", "chmod 600"]);
    world.budget("ada", "backups = 0");
    finds(&ada, false, &["credit failed", "backups"]);
    world.skip(days(1));
    finds(&ada, false, &["clock warning"]);
    fs::write(world.path("ada/golem.toml"), "[budget]\ndayly = 1").unwrap();
    finds(&ada, false, &["settings failed", "dayly", "line 2"]);
}

#[test]
fn settings_and_keys_are_read_as_people_save_them() {
    let world = World::start(Stack::Embedded);
    let ada = world.cli("ada").init("ada");
    let utf16 = |text: &str| text.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>();
    fs::write(world.path("ada/golem.toml"), utf16("\u{feff}[Budget]\r\nDaily = 0,25\r\n")).unwrap();
    assert!(ada.text(&["budget"]).contains("0.25"));

    let key = fs::read_to_string(world.path("alice.key")).unwrap();
    let typed = format!("# Mine\r\nexport PRIVATE_KEY=\"{}\"\r\n\r\n", key.trim().to_uppercase());
    fs::write(world.path("typed.key"), utf16(&typed)).unwrap();
    assert!(ada.text(&["owner", "--owner-key", "typed.key", "list"]).contains("ada"));
}

#[test]
fn a_terminal_is_asked_for_the_recovery_code() {
    let world = World::start(Stack::Embedded);
    let code = world.cli("ada").init("ada").text(&["owner", "recovery-code"]);
    let mut terminal = Terminal::open(&world.cli("bo"), &["init", "--recovery-code", "-"]);
    terminal.shows(&["Recovery code"]);
    // What is typed before the echo is off is thrown away.
    eventually("it is enrolled", || {
        terminal.press(&code);
        world.owner().golems().unwrap().len() == 2
    });
}

#[test]
fn a_shell_completes_commands() {
    let world = World::start(Stack::Embedded);
    let script = world.cli("nobody").text(&["completions", "bash"]);
    let typed = "COMP_WORDS=(golem rem); COMP_CWORD=1; _golem golem rem golem; echo \"${COMPREPLY[@]}\"";
    fs::write(world.path("typing"), script + typed).unwrap();
    let output = std::process::Command::new("bash").arg(world.path("typing")).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stdout), "remember\n");
}
