//! Each screen, on the frozen records of a real life. `INSTA_UPDATE=always` writes the snapshots anew.

use std::{
    cell::RefCell,
    time::{Duration, Instant},
};

use insta::assert_snapshot;
use ratatui::{Terminal, backend::TestBackend, buffer::Buffer, crossterm::event::KeyCode, style::Color};
use serde_json::json;
use shared_proto::grimoire::Knowledge;
use tempfile::TempDir;

use super::{
    app::{App, Effect},
    desks::{Envoy, Librarian},
    keys,
    parts::text::width_of,
    view,
};
use crate::facade::{
    Golem,
    browsing::tests::{newborn, reopen, veteran},
};

/// The keys that lead to each view, and to something open over it.
const TOUR: [(&str, &str); 26] = [
    ("grimoire", "G"),
    ("search", "G/morpho util"),
    ("warnings", "G\t\t\t\t"),
    ("filters", "G:conf high\r:type insights,heuristics\r:domain Morpho_Rates\rp"),
    ("wrong_command", "G:since lately\r"),
    ("awkward_text", "G/ガス evil café\r"),
    ("episode", "G/closed position\r\r"),
    ("insight", "G:type insight\r/gas tends\r\r"),
    ("insight_history", "G:type insight\r/gas tends\r\r "),
    ("cross_links", "G:type heuristic\r/guard\r\rgggg"),
    ("graph", "L"),
    ("graph_link", "L/gas\rl+"),
    ("graph_node", "L/slip\r\r"),
    ("playbook", "P"),
    ("dreams", "D"),
    ("hypotheses", "D\t"),
    ("threats", "D\t\ts"),
    ("mood", "F"),
    ("memories", "F\te"),
    ("clocks", "S"),
    ("lineage", "S\t"),
    ("testament", "S\t\tjjjjjj\rk\rk\r"),
    ("sync", "S\t\t\t"),
    ("clade", "C"),
    ("review", "Rjx"),
    ("help", "G?"),
];

/// The screen and its desks, on one thread and by a clock of their own.
struct Browser {
    app: App,
    librarian: Librarian,
    envoy: Envoy,
    golem: Golem,
    size: (u16, u16),
    now: Instant,
    _folder: TempDir,
}

impl Browser {
    fn of((golem, folder): (Golem, TempDir)) -> Self {
        let (librarian, envoy) = (Librarian::new(reopen(&folder)).unwrap(), Envoy::new(reopen(&folder)));
        Self {
            app: App::new(true),
            librarian,
            envoy,
            golem,
            size: (80, 24),
            now: Instant::now(),
            _folder: folder,
        }
    }

    fn frame(&mut self) -> Buffer {
        let mut terminal = Terminal::new(TestBackend::new(self.size.0, self.size.1)).unwrap();
        terminal.draw(|frame| view::draw(&mut self.app, frame)).unwrap().buffer.clone()
    }

    /// Lets the desks answer.
    fn settle(&mut self) -> &mut Self {
        for _ in 0..2 {
            let (wants, updates) = (self.app.wants(), RefCell::new(Vec::new()));
            self.librarian.want(wants.clone());
            self.librarian.attend(&|update| updates.borrow_mut().push(update));
            self.envoy.attend(&wants, &|update| updates.borrow_mut().push(update));
            for update in updates.into_inner() {
                self.app.hear(update);
            }
        }
        self.frame();
        self
    }

    fn wait(&mut self, milliseconds: u64) -> &mut Self {
        self.now += Duration::from_millis(milliseconds);
        self.app.pass_time(self.now);
        self.settle()
    }

    fn press(&mut self, keys: &str) -> &mut Self {
        for key in keys.chars() {
            let code = match key {
                '\r' => KeyCode::Enter,
                '\t' => KeyCode::Tab,
                '\u{1b}' => KeyCode::Esc,
                '→' => KeyCode::Right,
                letter => KeyCode::Char(letter),
            };
            if let Some(Effect::Review(review)) = keys::press(&mut self.app, code.into(), self.now) {
                self.app.notice = Some(self.librarian.review(&review));
            }
            self.settle();
        }
        self
    }

    /// Starts from a fresh screen.
    fn visit(&mut self, keys: &str) -> &mut Self {
        self.press("\u{1b}P").press(keys).wait(150)
    }

    fn text(&mut self) -> String {
        let frame = self.frame();
        let row = |cells: &[ratatui::buffer::Cell]| {
            let (mut line, mut at) = (String::new(), 0);
            while let Some(cell) = cells.get(at) {
                line += cell.symbol();
                at += width_of(cell.symbol()).max(1);
            }
            assert!(width_of(&line) == cells.len() && !line.contains(char::is_control), "{line:?}");
            line.trim_end().to_owned() + "\n"
        };
        frame.content.chunks(self.size.0.into()).map(row).collect()
    }

    #[track_caller]
    fn shows(&mut self, words: &str) -> &mut Self {
        let text = self.text();
        assert!(text.contains(words), "no {words:?} in\n{text}");
        self
    }
}

#[test]
fn each_screen_is_as_it_was_last_seen() {
    let mut browser = Browser::of(veteran());
    for (name, keys) in TOUR {
        insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false, description => format!("{keys:?}") }, {
            assert_snapshot!(name, browser.visit(keys).text());
        });
    }
}

#[test]
fn each_screen_fits_any_size_with_or_without_a_past_and_needs_no_colour() {
    for mut browser in [Browser::of(veteran()), Browser::of(newborn())] {
        browser.app.has_colour = false;
        for (name, keys) in TOUR {
            browser.size = (80, 24);
            browser.visit(keys);
            for size in [(60, 16), (61, 17), (203, 61), (59, 40), (1, 1)] {
                browser.size = size;
                assert_eq!(browser.text().starts_with("This needs 60×16"), size.0 == 59, "{name}");
                assert!(
                    browser
                        .frame()
                        .content
                        .iter()
                        .all(|cell| (cell.fg, cell.bg) == (Color::Reset, Color::Reset)),
                    "{name}"
                );
            }
        }
    }
}

#[test]
fn two_letters_search_at_once_and_more_wait_for_a_pause() {
    let mut browser = Browser::of(veteran());
    browser.press("jjjjjjjjj");
    let before = browser.text();
    browser.press("/").shows("Type to search").press("br").shows("One bridge").shows("/br ─");
    browser.press("x").wait(149).press("y→").wait(149).shows("One bridge");
    browser.wait(1).shows("Nothing matches");
    assert_eq!(browser.press("\t\u{1b}").text(), before);
}

#[test]
fn the_cursor_stays_on_its_entry_and_its_row_as_the_grimoire_changes() {
    let mut browser = Browser::of(veteran());
    let rows = |browser: &mut Browser| {
        browser
            .text()
            .lines()
            .skip(2)
            .map(|line| line.chars().skip(22).take(57).collect())
            .collect::<Vec<String>>()
    };
    let before = rows(browser.press("rjjjjjjjjjjjj"));
    browser.golem.remember(Knowledge::new("The newest of all")).unwrap();
    assert_eq!(rows(browser.settle().shows("231 of 231")), before);

    let opened = browser.press("\r").app.list.selected().unwrap().id;
    browser.golem.forget(opened).unwrap();
    browser.settle().shows(&opened.to_string()).press("\u{1b}").shows("230 of 230");
}

#[test]
fn a_screen_that_is_left_and_come_back_to_before_any_answer_is_answered_again() {
    let mut browser = Browser::of(veteran());
    for (key, words) in [("G", "230 of 230"), ("L", "14 nodes")] {
        browser.press(key).shows(words);
        keys::press(&mut browser.app, KeyCode::Char('P').into(), browser.now);
        browser.librarian.want(browser.app.wants());
        browser.press(key).shows(words);
    }
}

#[test]
fn no_key_acts_unseen_on_a_screen_that_is_too_small() {
    let mut browser = Browser::of(veteran());
    browser.press("Rx").size = (50, 12);
    browser.settle().press("no\r").size = (80, 24);
    browser.shows("Waiting for you (3)").shows("Refuse patch 1. Reason:\n");
}

#[test]
fn filters_last_through_a_search_and_end_with_the_screen() {
    let mut browser = Browser::of(veteran());
    browser.press(":domain bridges\r/slow\r").shows(":domain bridges").shows("1 of 230");
    browser.press("\u{1b}").shows("1 of 230").press("FG").shows("230 of 230");
}

#[test]
fn a_refusal_needs_a_reason_and_is_kept_with_it() {
    let mut browser = Browser::of(veteran());
    browser.press("R").shows("Waiting for you (3)").press("x\r").shows("A refusal needs a reason");
    browser.press("Too bold\r").shows("is refused").shows("Waiting for you (2)");
    assert!(
        browser.golem.snapshot().unwrap().self_memory.patches.iter().any(|patch| patch.reason == "Too bold")
    );
}

#[test]
fn the_dot_tells_how_far_a_chain_is_ahead() {
    let mut browser = Browser::of(newborn());
    browser.press("C");
    for (behind, stale, dot) in [(0, false, "● in step"), (2, false, "◐ 2 behind"), (90, true, "○ syncing")]
    {
        let chain = json!({ "chain_id": 1, "block": 7, "chain_blocks_behind": behind, "stale": stale, "gas_gwei": 1.0, "contracts": 1 });
        browser.app.known.life.as_mut().unwrap().state.chain = serde_json::from_value(chain).unwrap();
        browser.shows(dot);
    }
}

#[test]
fn any_of_a_thousand_nodes_can_be_found_and_followed() {
    let (golem, folder) = newborn();
    let link = |at: u32| {
        let [source, target] = [at / 3, at].map(|node| json!({ "label": format!("signal n{node}x") }));
        let link = json!({ "source": source, "target": target, "relationship": "causes" });
        format!(
            "{}\n",
            json!({ "content": format!("link {at}"), "kind": "causal_link", "causal_link": link })
        )
    };
    std::fs::write(folder.path().join("links"), (1..1_000).map(link).collect::<String>()).unwrap();
    golem.import(&folder.path().join("links")).unwrap();
    let mut browser = Browser::of((golem, folder));
    browser.press("L").shows("1,000 nodes, 999 links").press("++++→→→/n777x\r").shows("(1 found)");
    assert_eq!(browser.text().matches("signal n777x").count(), 3, "in the picture, its rule and its link");
    browser.press("lg").shows("signal n259x · 4 links");
}
