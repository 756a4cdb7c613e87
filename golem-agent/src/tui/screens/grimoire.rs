//! The Grimoire: categories and filters at the side, and the entries that pass them.

use indicatif::HumanCount;
use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Rect},
    style::Stylize,
};

use crate::{
    browse::{Ask, Category, Listing, Sort},
    tui::{
        app::App,
        desks::Life,
        parts::{
            figures::{ACCENT, capital, dotted, rule},
            page::{Page, Scroll},
            text::Spans,
        },
    },
};

const SIDE_WIDTH: u16 = 22;

pub fn draw(app: &mut App, life: &Life, bar: Rect, area: Rect, buffer: &mut Buffer) {
    let [side, main] = Layout::horizontal([Constraint::Length(SIDE_WIDTH), Constraint::Fill(1)]).areas(area);
    let (list, is_blank) =
        (&app.list, app.is_searching() && app.prompt.as_ref().is_some_and(|it| it.text.is_empty()));
    rule(query(&list.ask), list.listing.as_ref().map(tally).unwrap_or_default(), bar, buffer);
    Scroll::default().draw(categories(&list.ask, list.listing.as_ref(), side), side, buffer);
    let instead = match &list.listing {
        _ if is_blank => "Type to search. Enter keeps the search, and Esc goes back.",
        None => "Reading the Grimoire…",
        Some(Listing { entries: 0, .. }) => "This Grimoire is empty. `golem remember TEXT` writes to it.",
        Some(Listing { rows, .. }) if rows.is_empty() => {
            "Nothing matches. Esc clears a search, and :clear the filters."
        }
        Some(_) => return app.list.draw(main, buffer, life.now),
    };
    Page::say(instead, main, buffer);
}

/// The search in force, if there is one.
pub fn query(ask: &Ask) -> Spans {
    if ask.query.trim().is_empty() { vec![] } else { vec!["/".fg(ACCENT), ask.query.clone().bold()] }
}

fn tally(listing: &Listing) -> Spans {
    let (found, entries) = (HumanCount(listing.rows.len() as u64), HumanCount(listing.entries as u64));
    let order = match listing.ask.sort {
        _ if listing.ask.is_by_severity() => "severity",
        Sort::Score if listing.by_meaning => "words and meaning",
        Sort::Score => "score",
        Sort::Confidence => "confidence",
        Sort::Recency => "recency",
        Sort::Pnl => "P&L",
        Sort::Activations => "uses",
        Sort::Intensity => "intensity",
    };
    dotted([Some(format!("{found} of {entries}").into()), Some(format!("by {order}").dim())])
}

fn categories(ask: &Ask, listing: Option<&Listing>, area: Rect) -> Page {
    let (mut page, chosen) = (Page::new(area), &ask.filter.categories);
    let all = ("all", chosen.is_empty(), listing.map(|it| it.counts.iter().sum()));
    let each =
        Category::ALL.map(|it| (it.name(), chosen.contains(&it), listing.map(|all| all.counts[it as usize])));
    for (name, is_chosen, count) in [all].into_iter().chain(each) {
        let name = if is_chosen {
            format!("›{}", capital(name)).bold().fg(ACCENT)
        } else {
            format!(" {}", capital(name)).into()
        };
        page.ends(vec![name], count.map(|count| count.to_string().dim()).into_iter().collect());
    }
    let commands = ask.filter.commands();
    if !commands.is_empty() {
        page.heading("Filters");
    }
    for command in commands {
        page.text(command);
    }
    page
}
