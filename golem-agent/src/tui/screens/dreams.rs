//! Dreams, the hypotheses that they staged, and the threats that they rehearsed.

use std::cmp::Reverse;

use ratatui::{
    style::{Color, Stylize},
    text::Span,
};
use shared_proto::life::{Dream, Hypothesis, HypothesisStatus, Threat};

use crate::{
    phrases::{count, response, when},
    tui::{
        desks::Life,
        parts::{
            figures::{ACCENT, bar, dotted, severity, spaced},
            page::{Page, Target},
            text::{column, wrap},
        },
    },
};

/// Of a hypothesis's dream, confidence, status and episodes.
const COLUMNS: [usize; 4] = [6, 6, 18, 3];

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum ThreatOrder {
    #[default]
    Severity,
    Unanswered,
    Rehearsals,
    Latest,
}

impl ThreatOrder {
    pub fn next(self) -> Self {
        [Self::Unanswered, Self::Rehearsals, Self::Latest, Self::Severity][self as usize]
    }

    /// The highest comes first.
    fn key(self, threat: &Threat) -> u64 {
        [threat.severity as u64, (!threat.covered).into(), threat.rehearsals, threat.cycle][self as usize]
    }
}

fn gist(life: &Life, threat: &Threat) -> Span<'static> {
    life.cited
        .get(&threat.entry)
        .map_or("a forgotten entry".dim().italic(), |card| card.excerpt.clone().into())
}

fn phases(dream: &Dream) -> [u64; 3] {
    [dream.replayed.len() as u64, dream.imagined, dream.staged.len() as u64]
}

pub fn timeline(life: &Life, page: &mut Page) {
    let sleep = &life.state.sleep;
    let pressure = format!(" {:.1} of the {} at which it dreams", sleep.pressure, sleep.threshold);
    page.row(
        "Sleep pressure",
        [bar(sleep.pressure / sleep.threshold, 12, Color::Magenta), vec![pressure.into()]].concat(),
    );
    page.gap();
    if life.dreams.is_empty() {
        page.text("It has not dreamt yet. `golem life dream` makes it.");
    }
    // Each bar is against the fullest phase of any dream.
    let most = life.dreams.iter().flat_map(phases).max().unwrap_or_default().max(1);
    let words = [
        ("  Replay", "episode", "episodes"),
        ("  Imagination", "idea", "ideas"),
        ("  Consolidation", "hypothesis", "hypotheses"),
    ];
    for dream in life.dreams.iter() {
        page.stop(Target::Entry(dream.id), |page| {
            let mode = if dream.intensive { "intensive".red() } else { "standard".into() };
            let title = [
                format!("Dream {}", dream.cycle).bold().fg(ACCENT),
                mode,
                format!("quality {:.2}", dream.quality).into(),
            ];
            page.ends(
                dotted(title.map(Some)),
                vec![format!("tick {} · {}", dream.tick, when(dream.at)).dim()],
            );
            for ((name, one, many), done) in words.into_iter().zip(phases(dream)) {
                let done = [
                    bar(done as f64 / most as f64, 12, Color::Magenta),
                    vec![format!(" {}", count(done, one, many)).into()],
                ];
                page.row(name, done.concat());
            }
            for threat in &dream.rehearsed {
                page.row("  Rehearsed", vec![severity(threat.severity), " ".into(), gist(life, threat)]);
            }
        });
        page.gap();
    }
}

fn status(status: HypothesisStatus) -> Span<'static> {
    match status {
        HypothesisStatus::PartiallyValidated => "partly validated".yellow(),
        HypothesisStatus::Validated | HypothesisStatus::Applied => status.as_str().green(),
        HypothesisStatus::Refuted => status.as_str().red(),
        HypothesisStatus::Expired => status.as_str().dim(),
        _ => spaced(status.as_str()).into(),
    }
}

pub fn hypotheses(life: &Life, page: &mut Page) {
    let mut all: Vec<_> = life.state.hypotheses.iter().collect();
    if all.is_empty() {
        return page.text("No dream has suggested anything yet.");
    }
    all.sort_by_key(|it| Reverse((it.is_open(), it.cycle)));
    let width = page.width - COLUMNS.iter().sum::<usize>();
    let row = |first: Span<'static>, rest: [Span<'static>; 4]| {
        [column(first, width)]
            .into_iter()
            .chain(rest.into_iter().zip(COLUMNS).map(|(cell, width)| column(cell, width)))
            .collect()
    };
    let title = format!("Hypothesis ({} on trial)", all.iter().filter(|it| it.is_open()).count());
    page.line(row(title.bold(), ["Dream", "Conf", "Status", "Eps"].map(Stylize::bold)));
    for Hypothesis { text, cycle, confidence, status: fared, episodes, insight, .. } in all {
        let leads_to = insight.iter().chain(episodes.iter().rev()).find(|id| life.cited.contains_key(id));
        let mut lines = wrap(text, width - 2).into_iter();
        let cells = [
            cycle.to_string().into(),
            format!("{confidence:.2}").fg(ACCENT),
            status(*fared),
            episodes.len().to_string().into(),
        ];
        page.stop(leads_to.map_or(Target::Nothing, |id| Target::Entry(*id)), |page| {
            page.line(row(lines.next().unwrap_or_default().into(), cells));
            for line in lines {
                page.line(vec![line.into()]);
            }
        });
        page.gap();
    }
}

pub fn threats(life: &Life, order: ThreatOrder, page: &mut Page) {
    let mut all: Vec<_> = life.state.threats.iter().collect();
    if all.is_empty() {
        return page.text("No dream has rehearsed a threat yet.");
    }
    all.sort_by_key(|it| Reverse((order.key(it), it.severity)));
    let unanswered = all.iter().filter(|it| !it.covered).count();
    let title = format!("{}, {unanswered} with no rule", count(all.len() as u64, "threat", "threats"));
    page.ends(vec![title.bold()], vec![format!("by {order:?}").to_lowercase().dim()]);
    for threat in all {
        let rehearsed = format!(
            "rehearsed {}, last in dream {}",
            count(threat.rehearsals, "time", "times"),
            threat.cycle
        );
        let answer = if threat.covered { response(threat).green() } else { response(threat).yellow() };
        page.gap();
        page.stop(Target::Entry(threat.entry), |page| {
            page.line(dotted([Some(severity(threat.severity)), Some(rehearsed.dim())]));
            page.hanging("  ".into(), gist(life, threat));
            page.hanging("  ".into(), answer);
        });
    }
}
