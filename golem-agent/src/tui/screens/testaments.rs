//! What each dead golem of the lineage left, in nine sections that fold.

use std::collections::HashSet;

use ratatui::style::Stylize;
use shared_proto::{grimoire::Testament, ids::EntryId, life::Generation};

use super::{feel::courses, lineage::figures};
use crate::{
    phrases::{count, percent, when},
    tui::{
        desks::Life,
        parts::page::{Page, Target},
    },
};

const INDENT: &str = "  ";

enum Section<'a> {
    Entries(&'a [EntryId]),
    Words(Option<&'a String>),
    Arc,
    Settlement,
    Lineage,
}

fn sections(testament: &Testament) -> [(&'static str, Section<'_>); 9] {
    [
        ("What I learned", Section::Entries(&testament.learned)),
        ("What I got wrong", Section::Entries(&testament.wrong)),
        ("What I suspect", Section::Entries(&testament.suspected)),
        ("What killed me", Section::Words(Some(&testament.cause))),
        ("Advice to my successor", Section::Entries(&testament.advice)),
        ("How I felt", Section::Arc),
        ("How my affairs stood", Section::Settlement),
        ("My lineage", Section::Lineage),
        ("The successor that I recommend", Section::Words(testament.recommendation.as_ref())),
    ]
}

/// `open` has the places of the testaments and sections that are unfolded.
pub fn page(life: &Life, generations: &[Generation], open: &HashSet<(usize, usize)>, page: &mut Page) {
    if life.testaments.is_empty() {
        return page.text("No golem of this lineage has died, so there is no testament.");
    }
    for (which, testament) in life.testaments.iter().enumerate().rev() {
        page.heading(format!("The testament of {}, generation {}", testament.name, testament.generation));
        page.text(format!("Lived from {} to {}", when(testament.born_at), when(testament.died_at)).dim());
        for (at, (title, section)) in sections(testament).into_iter().enumerate() {
            let is_open = open.contains(&(which, at));
            let preview = match section {
                Section::Entries(ids) => format!("  {}", ids.len()),
                Section::Words(Some(words)) if !is_open => format!("  {words}"),
                _ => String::new(),
            };
            let title = vec![if is_open { "▾ " } else { "▸ " }.into(), title.bold(), preview.dim()];
            page.stop(Target::Fold(which, at), |page| page.line(title));
            if is_open {
                unfold(section, testament, life, generations, page);
                page.gap();
            }
        }
    }
}

fn unfold(section: Section, testament: &Testament, life: &Life, generations: &[Generation], page: &mut Page) {
    match section {
        Section::Entries(ids @ [_, ..]) => {
            for id in ids {
                page.link(INDENT, life.cited.get(id).map(AsRef::as_ref));
            }
        }
        Section::Words(Some(words)) => page.hanging(INDENT.into(), words.clone().into()),
        Section::Arc if !testament.emotional_arc.is_empty() => {
            courses(&Vec::from_iter(testament.emotional_arc.iter().map(|(_, mood)| *mood)), page, INDENT);
        }
        Section::Settlement => settlement(testament, page),
        Section::Lineage => {
            for life in generations.iter().filter(|it| it.generation <= testament.generation) {
                page.hanging(
                    format!("{INDENT}{}. {}  ", life.generation, life.name).into(),
                    figures(life).dim(),
                );
            }
        }
        _ => page.hanging(INDENT.into(), "Nothing.".dim()),
    }
}

fn settlement(Testament { entries, spent, settlement, .. }: &Testament, page: &mut Page) {
    page.field("  Left", Some(count(*entries, "entry", "entries")));
    page.field("  Paid Styx", Some(format!("{spent} USDC")));
    let Some(it) = settlement else { return };
    page.field("  Unspent", it.remaining.map(|remaining| format!("{remaining} USDC")));
    page.field(
        "  Lived",
        Some(format!(
            "{} and {}",
            count(it.ticks, "tick", "ticks"),
            count(it.episodes, "episode", "episodes")
        )),
    );
    page.field("  Vitality", Some(format!("{:.2}", it.vitality)));
    page.field(
        "  Predictions",
        Some(format!("{} came true; {} unresolved", percent(it.epistemic), it.unresolved)),
    );
    page.field("  Divergence", it.divergence.map(|divergence| format!("{divergence:.2}")));
}
