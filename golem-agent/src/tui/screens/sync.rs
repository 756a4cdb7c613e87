//! Whether the golem's memory is safe with Styx, and what that has cost.

use ratatui::style::{Color, Stylize};
use shared_proto::{money::Usdc, time::Timestamp};

use crate::{
    error::Result,
    facade::Status,
    phrases::{backup, count, describe_funds, size},
    tui::parts::{
        figures::{ACCENT, ago, bar, sentence},
        page::Page,
    },
};

/// The share of a budget from which its bar warns.
const NEARLY_SPENT: f64 = 0.8;

fn budget(name: &str, spent: Usdc, limit: Usdc, period: &str, page: &mut Page) {
    let share = spent.micros() as f64 / limit.micros().max(1) as f64;
    let gauge = bar(share, 12, if share >= NEARLY_SPENT { Color::Red } else { ACCENT });
    page.row(name, [gauge, vec![format!(" {spent} of {limit} USDC {period}").into()]].concat());
}

pub fn page(status: Option<&Result<Box<Status>>>, now: Timestamp, page: &mut Page) {
    let status = match status {
        None => return page.text("Asking Styx…".dim()),
        Some(Err(error)) => return page.text(sentence(error).red()),
        Some(Ok(status)) => status,
    };
    for warning in &status.warnings {
        page.hanging("! ".yellow().bold(), sentence(warning).yellow());
    }
    page.heading("Sync");
    page.field("Styx", Some(status.url.clone()));
    page.field("Grimoire", Some(count(status.entries, "entry", "entries")));
    page.field(
        "Backup",
        Some(backup(status).fg(if status.backed_up { Color::Green } else { Color::Yellow })),
    );
    page.field(
        "Clade",
        Some(format!("{} to send at the next sync", count(status.unshared, "record", "records"))),
    );
    page.field(
        "Searchable",
        status.searchable.then(|| format!("yes, with {} held back", count(status.held, "entry", "entries"))),
    );
    for it in &status.waiting {
        let reason = it.reason.as_ref().map_or(String::new(), |reason| format!(": {reason}"));
        page.field(
            "Waiting",
            Some(format!("{}, {}, queued {}{reason}", it.object_type, size(it.size), ago(it.queued_at, now))),
        );
    }
    page.heading("Spend");
    let (spent, limits) = (&status.spent, &status.budget);
    budget("Backups", spent.backups, limits.backups, "this month", page);
    budget("Unasked", spent.daily, limits.daily, "today", page);
    budget("", spent.monthly, limits.monthly, "this month", page);
    page.field("Reasoner", Some(format!("{} USDC this month", spent.reasoning)));
    page.field("In all its life", Some(format!("{} USDC", spent.total)));
    for (label, value) in status.funds.iter().flat_map(describe_funds) {
        page.field(label, value);
    }
}
