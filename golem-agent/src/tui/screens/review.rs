//! Self-memory: the patches that wait for the owner, and what the lanes have accepted.

use ratatui::style::Stylize;
use shared_proto::life::{Amendment, Lane, Patch, PatchStatus, SelfMemory, Trait};

use crate::{
    phrases::amendment,
    tui::{
        desks::Life,
        parts::{
            figures::{ACCENT, bar, capital, dotted},
            page::{Page, Target},
        },
    },
};

const INDENT: &str = "  ";

fn patch(patch: &Patch, selves: &SelfMemory, page: &mut Page) {
    let status = match patch.status {
        PatchStatus::Pending => None,
        PatchStatus::Accepted => Some("accepted".green()),
        other => Some(other.as_str().red()),
    };
    let about = format!("for the {}, from {}", patch.lane, patch.from);
    let title = dotted([Some(format!("Patch {}", patch.id).bold()), status, Some(about.into())]);
    page.ends(title, vec![format!("tick {}", patch.tick).dim()]);
    let removed = selves.notes.iter().find(|it| patch.amendment == Amendment::Remove { note: it.id });
    let removed = removed.map_or(String::new(), |note| format!(", “{}”", note.text));
    page.hanging(INDENT.into(), format!("{}{removed}", capital(&amendment(&patch.amendment))).into());
    page.hanging(INDENT.into(), capital(&patch.reason).dim());
}

pub fn page(life: &Life, page: &mut Page) {
    let selves = &life.state.self_memory;
    if selves.seeded_at.is_none() {
        return page.text(
            "Its self-memory is seeded at its first tick, from PERSONA.md and PLAYBOOK.md in its home.",
        );
    }
    let (waiting, settled): (Vec<_>, Vec<_>) =
        selves.patches.iter().partition(|it| it.status == PatchStatus::Pending);
    let is_dead = life.state.mortality.death.is_some();
    page.heading(format!(
        "{} ({})",
        if is_dead { "Left open at its death" } else { "Waiting for you" },
        waiting.len()
    ));
    if waiting.is_empty() {
        page.text("No patch waits for review.".dim());
    }
    for it in waiting {
        page.stop(if is_dead { Target::Nothing } else { Target::Patch(it.id) }, |page| {
            patch(it, selves, page)
        });
        page.gap();
    }
    page.heading("Temperament");
    for (which, level) in Trait::ALL.iter().map(|which| (which, selves.level(*which))) {
        page.row(
            &capital(which.as_str()),
            [bar((level + 1.0) / 2.0, 12, ACCENT), vec![format!(" {level:+.2}").into()]].concat(),
        );
    }
    for lane in Lane::ALL.iter().filter(|lane| selves.of(**lane).next().is_some()) {
        page.heading(format!("The {lane}'s notes"));
        for note in selves.of(*lane) {
            page.field(&format!("{} {}", capital(note.kind.as_str()), note.id), Some(note.text.clone()));
        }
    }
    if !settled.is_empty() {
        page.heading("Reviewed");
    }
    for it in settled.into_iter().rev() {
        patch(it, selves, page);
        page.gap();
    }
}
