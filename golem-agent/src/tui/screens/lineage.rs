//! The generations that have held this Grimoire.

use ratatui::style::{Color, Stylize};
use shared_proto::{life::Generation, time::Timestamp};

use crate::{
    phrases::{ALERT, count},
    tui::{
        desks::Life,
        parts::{
            figures::{ACCENT, bar, capital, dotted, phase_colour, span_of},
            page::Page,
            text::column,
        },
    },
};

const INDENT: &str = "    ";

fn seconds(life: &Generation, now: Timestamp) -> u64 {
    life.died_at.unwrap_or(now).since(life.born_at).as_secs()
}

/// What a generation came to.
pub fn figures(life: &Generation) -> String {
    let facts = [
        Some(count(life.ticks, "tick", "ticks")),
        Some(format!("{}, {} its own", count(life.insights, "insight", "insights"), life.novel)),
        life.divergence.map(|divergence| format!("divergence {divergence:.2}")),
    ];
    facts.into_iter().flatten().collect::<Vec<_>>().join(" · ")
}

pub fn page(Life { now, state, .. }: &Life, generations: &[Generation], page: &mut Page) {
    let longest = generations.iter().map(|it| seconds(it, *now)).max().unwrap_or_default().max(1);
    for (at, life) in generations.iter().enumerate() {
        let (lived, is_alive) = (seconds(life, *now), life.died_at.is_none());
        let name = column(format!("{:<3} {}", life.generation, life.name).bold(), 20);
        let length =
            bar(lived as f64 / longest as f64, page.width - 42, if is_alive { Color::Green } else { ACCENT });
        let vitality = life.vitality.map(|vitality| format!("vitality {vitality:.2}").dim());
        page.gap();
        page.ends(
            [vec![name], length, vec![format!(" {}", span_of(lived)).into()]].concat(),
            vitality.into_iter().collect(),
        );
        let phase = state.mortality.phase;
        let fate = match life.died_at {
            Some(died_at) => [
                format!("{} to {}", life.born_at.day(), died_at.day()).dim(),
                life.cause.clone().unwrap_or("died".into()).into(),
            ],
            None if at + 1 == generations.len() => [
                format!("since {}", life.born_at.day()).dim(),
                format!("alive, and {phase}").fg(phase_colour(phase)),
            ],
            None => [format!("since {}", life.born_at.day()).dim(), "alive when its heir was born".into()],
        };
        page.line([vec![INDENT.into()], dotted(fate.map(Some))].concat());
        page.hanging(INDENT.into(), figures(life).into());
        if life.alert {
            page.hanging(format!("{INDENT}! ").yellow().bold(), capital(ALERT).yellow());
        }
    }
}
