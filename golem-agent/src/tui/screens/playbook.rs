//! How the playbook has changed, version by version.

use ratatui::style::Stylize;

use crate::{
    browse::Revision,
    phrases::when,
    tui::{
        desks::Version,
        parts::{
            figures::{ACCENT, dotted},
            page::Page,
        },
    },
};

/// Changed lines, of one version and of all. `golem playbook` prints any version whole.
const MAX_OF_ONE: usize = 200;
const MAX_OF_ALL: usize = 600;

pub fn page(versions: Option<&[Version]>, page: &mut Page) {
    let Some(versions) = versions else { return };
    if versions.is_empty() {
        return page.text("There is no playbook yet. Write PLAYBOOK.md in the golem's home, or wait for the Curator's first rule.");
    }
    let (mut room, mut oldest) = (MAX_OF_ALL, 1);
    for (at, Version { saved, tick, revisions }) in versions.iter().enumerate() {
        if room == 0 {
            break;
        }
        let name = saved.map_or("PLAYBOOK.md".into(), |(number, _)| format!("v{number}"));
        let author = tick.map_or("by the owner".into(), |tick| format!("by the Curator, at tick {tick}"));
        let time = saved.map_or("not yet recorded".into(), |(_, time)| when(time));
        page.gap();
        page.ends(
            dotted([Some(name.bold().fg(ACCENT)), (at == 0).then(|| "current".bold()), Some(author.into())]),
            vec![time.dim()],
        );
        if revisions.is_empty() {
            page.text("  No line changed.".dim());
        }
        for it in revisions.iter().take(MAX_OF_ONE) {
            revision(it, page);
        }
        page.more(revisions.len().saturating_sub(MAX_OF_ONE), "change", "changes");
        room = room.saturating_sub(revisions.len().min(MAX_OF_ONE));
        oldest = saved.map_or(oldest, |(number, _)| number);
    }
    page.gap();
    page.more(oldest - 1, "version", "versions");
}

fn revision(revision: &Revision, page: &mut Page) {
    match revision {
        Revision::Added(line) => page.hanging("  + ".green().bold(), line.clone().green()),
        Revision::Removed(line) => page.hanging("  - ".red().bold(), line.clone().red()),
        Revision::Modified(old, new) => {
            page.hanging("  ~ ".yellow().bold(), new.clone().yellow());
            page.hanging("    was: ".dim(), old.clone().dim());
        }
    }
}
