//! The keys: all of them on a page, and those of the moment in the last row.

use ratatui::style::Stylize;

use crate::tui::{
    app::{App, Place, View},
    parts::{page::Page, text::column},
};

type Keys = &'static [(&'static str, &'static str)];

const HELP: [(&str, Keys); 6] = [
    (
        "Screens, by their letter or by 1 to 8",
        &[
            ("G  Grimoire", "All that the golem knows"),
            ("L  Links", "The graph of what causes what"),
            ("P  Playbook", "How its rules have changed"),
            ("D  Dreams", "Its sleep, with hypotheses and threats"),
            ("F  Feel", "Its mood, and the memories that it felt"),
            ("S  Styx", "Its clocks, lineage, testaments, backups and spend"),
            ("C  Clade", "Its owner's other golems"),
            ("R  Review", "Patches to its self-memory that wait for you"),
        ],
    ),
    (
        "Anywhere",
        &[
            ("j k ↓ ↑", "Move. Space and b go by pages, Home and End to the ends"),
            ("Tab h l ← →", "The next tab or category, or the one before"),
            ("Enter", "Open what is marked"),
            ("g", "Go down to an entry's links, and follow the marked one"),
            ("Esc Backspace", "Go back"),
            ("q", "Go back, or quit"),
            ("Ctrl+C Z L", "Quit, suspend, redraw"),
        ],
    ),
    (
        "Grimoire",
        &[
            ("/", "Search as you type. Enter keeps it, and Esc goes back"),
            ("c r p a", "Sort by confidence, recency, P&L or uses"),
            ("s", "Sort by score again"),
        ],
    ),
    (
        "Filters. The Grimoire and the graph each have their own",
        &[
            (":type", "episodes, insights, heuristics, warnings, dreams; not in the graph"),
            (":conf", "low, medium or high"),
            (":since", "24h, 7d or 2026-03-09"),
            (":between", "2026-03-01 2026-03-09"),
            (":emotion", "joy, trust, anticipation, anger, fear, disgust, sadness, surprise or flashbulb"),
            (":domain", "A domain's name, as in :filter domain=swaps"),
            (":status", "active, candidate and so on"),
            (":clear", "Clear them all. The value any clears one"),
        ],
    ),
    (
        "Links",
        &[
            ("← ↑ → ↓", "Pan"),
            ("+ - 0", "Zoom in, zoom out, show all"),
            ("j k", "The next node, or the next that / found"),
            ("l h", "The node's next link, with its evidence"),
            ("g", "Go along that link"),
        ],
    ),
    (
        "Elsewhere",
        &[
            ("s", "Threats: another order"),
            ("e", "Memories: another emotion"),
            ("a x", "Review: accept or refuse a patch"),
        ],
    ),
];

pub fn page(page: &mut Page) {
    for (title, keys) in HELP {
        page.heading(title);
        for (key, does) in keys.iter() {
            page.hanging(column(key.bold(), 16), (*does).into());
        }
    }
}

/// Those at the end give way on a narrow screen.
pub fn hints(app: &App) -> Keys {
    match (app.place(), app.view) {
        (Some(Place::Help), _) => &[("j/k", "scroll"), ("Esc", "back")],
        (Some(_), _) => &[("j/k", "move"), ("g", "links"), ("Esc", "back")],
        (_, View::Grimoire) => &[
            ("/", "search"),
            (":", "filter"),
            ("Tab", "category"),
            ("Enter", "open"),
            ("c/r/p/a", "sort"),
            ("q", "quit"),
        ],
        (_, View::Links) => &[
            ("j/k", "node"),
            ("h/l", "link"),
            ("Enter", "open"),
            ("arrows", "pan"),
            ("+/-", "zoom"),
            ("/", "find"),
            (":", "filter"),
        ],
        (_, View::Timeline | View::Hypotheses | View::Mood) => {
            &[("Tab", "next tab"), ("j/k", "move"), ("Enter", "open"), ("q", "quit")]
        }
        (_, View::Threats) => {
            &[("Tab", "next tab"), ("j/k", "move"), ("Enter", "open"), ("s", "sort"), ("q", "quit")]
        }
        (_, View::Memories) => {
            &[("Tab", "next tab"), ("j/k", "move"), ("Enter", "open"), ("e", "emotion"), ("q", "quit")]
        }
        (_, View::Testaments) => {
            &[("Tab", "next tab"), ("j/k", "move"), ("Enter", "unfold or open"), ("q", "quit")]
        }
        (_, View::Clocks | View::Lineage | View::Sync) => {
            &[("Tab", "next tab"), ("j/k", "scroll"), ("q", "quit")]
        }
        (_, View::Playbook | View::Clade) => &[("j/k", "scroll"), ("q", "quit")],
        (_, View::Review)
            if app.known.life.as_ref().is_some_and(|life| life.state.mortality.death.is_some()) =>
        {
            &[("j/k", "scroll"), ("q", "quit")]
        }
        (_, View::Review) => &[("j/k", "move"), ("a", "accept"), ("x", "refuse"), ("q", "quit")],
    }
}
