//! `golem tui`, typed into in a terminal.

use std::fs;

use shared_proto::life::{Amendment, Lane, NoteKind, PatchStatus};

use crate::support::{Stack, Terminal, World};

fn has_colour(screen: &vt100::Screen) -> bool {
    let mut cells = (0..24).flat_map(|row| (0..80).filter_map(move |column| screen.cell(row, column)));
    cells.any(|cell| cell.fgcolor() != vt100::Color::Default || cell.bgcolor() != vt100::Color::Default)
}

#[test]
fn an_owner_browses_a_running_golem_and_then_its_remains() {
    let world = World::start(Stack::Embedded);
    world.golem("cy");
    world.cli("cy").text(&["episode", "A swap slipped"]);
    world.cli("cy").text(&["run", "--ticks", "2", "--interval", "0"]);
    world.golem("ada");
    fs::write(world.path("ada/PERSONA.md"), "## Voice\n\n- Say how sure I am.\n").unwrap();
    let (ada, cli) = (world.budget("ada", "top_up = 0\n[life]\nreview = \"owner\""), world.cli("ada"));
    cli.text(&["remember", "Gas is cheapest on Sunday"]);
    cli.text(&["remember", "ガス代 \u{1b}[2J\u{1b}]0;owned\u{7} wipes nothing"]);

    let mut terminal = Terminal::open(&cli, &["tui"]);
    let screen =
        terminal.shows(&["2 of 2", "stopped", "Gas is cheapest", "ガス代", "[2J", "wipes nothing", "? help"]);
    assert!(screen.alternate_screen() && has_colour(&screen));
    terminal.press("/cheap").shows(&["/cheap", "1 of 2"]);
    terminal.press("\r").shows(&["? help"]);

    let mut heart = ada.heart().unwrap();
    heart.tick().unwrap();
    cli.text(&["remember", "A cheap bridge is slow"]);
    terminal.shows(&["running", "2 of 3", "A cheap bridge"]);
    terminal.press(":conf sky\r").shows(&[":conf takes low, medium, high or any"]);
    terminal.press(":conf high\r").shows(&["Nothing matches"]);
    terminal.press(":clear\r\r").shows(&["Grimoire › insight", "Written by", "ada"]);

    terminal.press("R").shows(&["Waiting for you (1)", "Say how sure I am."]);
    terminal.press("a\r").shows(&["is accepted", "Waiting for you (0)"]);
    let patch = ada.snapshot().unwrap().self_memory.patches.pop().unwrap();
    let note = Amendment::Add { kind: NoteKind::Value, text: "Say how sure I am.".into() };
    assert_eq!((patch.lane, patch.amendment, patch.status), (Lane::Voice, note, PatchStatus::Accepted));
    terminal.press("C").shows(&["this golem", "cy · seen", "state from"]);
    terminal.press("S\t\t\t").shows(&[&world.url, "Backup", "play money"]);

    terminal.resize(40, 10);
    terminal.shows(&["This needs 60×16"]);
    terminal.resize(120, 30);
    terminal.shows(&["Grimoire  Links  Playbook", "play money"]);

    drop(heart);
    cli.text(&["die", "--cause", "It was time"]);
    terminal.press("h").shows(&["dead", "The testament of ada", "It was time"]);
    terminal.press("q").is_given_back_with(0);
}

#[test]
fn the_terminal_is_given_back_after_a_panic_and_has_no_colour_if_so_told() {
    let world = World::start(Stack::Embedded);
    world.golem("ada");
    let cli = world.cli("ada");
    cli.fails(&["tui"], 1, &["needs a terminal"]);
    let nobody = Terminal::open(&world.cli("nobody"), &["tui"]);
    assert!(nobody.is_given_back_with(1).contains("golem init"));

    let terminal = Terminal::open(&cli.with("NO_COLOR", "1").with("E2E_PANIC_AT", "now"), &["tui"]);
    assert!(!has_colour(&terminal.shows(&["This Grimoire is empty", "? help"])));
    fs::rename(world.path("ada"), world.path("elsewhere")).unwrap();
    terminal.shows(&["The Grimoire is gone"]);
    world.golem("bo");
    fs::rename(world.path("bo"), world.path("ada")).unwrap();
    terminal.shows(&["bo ○ stopped"]);
    fs::write(world.path("now"), "").unwrap();
    assert!(terminal.is_given_back_with(101).contains("a test asked for this panic"));
}
