//! Finding patterns of one signal or two that stand out. Only later episodes can make one active.

use shared_proto::{
    grimoire::{Provenance, Status},
    life::Happening,
};

use super::{
    Bench, Window,
    bits::Bits,
    evidence::{LEAST_EPISODES, smoothed, strength},
    merge, reading, wording,
};
use crate::{error::Result, life::state::Turn};

const FIRST_CONFIDENCE: f64 = 0.5;
/// The commonest signals that are tried alone and in pairs, and the commonest outcomes.
const MAX_SINGLES: usize = 512;
const MAX_PAIRED: usize = 48;
const MAX_OUTCOMES: usize = 32;
/// The strength that a pattern needs, besides the log of how many were tried.
const MARGIN: f64 = 1.3;
/// Of one domain: new insights in one step, and insights that are candidates or active.
const MAX_NEW: usize = 10;
const MAX_STANDING: usize = 500;

fn commonest<'a>(
    sets: impl Iterator<Item = (&'a String, &'a Bits)>,
    most: usize,
) -> Vec<(&'a String, &'a Bits)> {
    let mut sets: Vec<_> = sets.filter(|(_, rows)| rows.count() >= LEAST_EPISODES).collect();
    sets.sort_by_cached_key(|(_, rows)| std::cmp::Reverse(rows.count()));
    sets.truncate(most);
    sets
}

struct Lead {
    when: Vec<String>,
    then: String,
    rate: f64,
    /// The strength that it needs.
    bar: f64,
}

/// Those that stand out from all other episodes, the likeliest first. Few do, and only they are measured in full.
fn leads(window: &Window) -> Vec<Lead> {
    let (signals, outcomes) =
        (commonest(window.signals.iter(), MAX_SINGLES), commonest(window.outcomes.iter(), MAX_OUTCOMES));
    let (paired, mut leads) = (&signals[..signals.len().min(MAX_PAIRED)], Vec::new());
    let bar = |tried: usize| ((tried * outcomes.len()) as f64).ln() + MARGIN;
    let bars = [bar(signals.len()), bar(paired.len() * paired.len() / 2)];
    for span in &window.spans {
        let (all, totals): (u32, Vec<_>) =
            (span.count(), outcomes.iter().map(|(_, rows)| rows.shared(span)).collect());
        let mut consider = |when: &[&String], rows: &Bits| {
            let (trials, bar) = (rows.count(), bars[when.len() - 1]);
            for ((then, outcome), total) in outcomes.iter().zip(&totals).filter(|_| trials >= LEAST_EPISODES)
            {
                let hits = rows.shared(outcome);
                if strength((hits, trials), (total - hits, all - trials)) > bar / 2.0 {
                    let mut when: Vec<_> = when.iter().map(|&signal| signal.clone()).collect();
                    when.sort();
                    leads.push(Lead { when, then: (*then).clone(), rate: smoothed((hits, trials)), bar });
                }
            }
        };
        for (at, (first, rows)) in signals.iter().enumerate() {
            let rows = rows.and(span);
            consider(&[first], &rows);
            for (second, others) in paired.iter().skip(at + 1) {
                consider(&[first, second], &rows.and(others));
            }
        }
    }
    leads.sort_by(|a, b| b.rate.total_cmp(&a.rate).then(a.when.len().cmp(&b.when.len())));
    leads
}

pub fn insights(turn: &mut Turn, bench: &mut Bench, window: &Window) -> Result<()> {
    let mut rivals = bench.rivals(window, &[Status::Candidate, Status::Active]);
    let mut room = MAX_NEW.min(MAX_STANDING.saturating_sub(rivals.len()));
    for Lead { when, then, bar, .. } in leads(window) {
        if room == 0 {
            break;
        }
        let measure = window.measure(&when, &then, &rivals, true);
        if measure.strength < bar {
            continue;
        }
        let Some(id) = bench.vacancy(turn, &window.domain, &measure.pattern)? else { continue };
        let mut insight = wording::insight_from(turn, window, &measure)?;
        (insight.status, insight.confidence) = (Status::Candidate, FIRST_CONFIDENCE);
        if !merge::with_any_alike(turn, bench, &window.domain, &mut insight)? {
            reading::word(turn, &mut insight)?;
            rivals.push(window.rival(&when, &then));
            turn.tell(Happening::Insight { id, status: insight.status, confidence: insight.confidence });
        }
        bench.add(turn, id, Provenance::Own, insight);
        room -= 1;
    }
    Ok(())
}
