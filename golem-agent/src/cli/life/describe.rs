//! A life, for a person.

use serde_json::{Value, json};
use shared_proto::{
    ids::EntryId,
    life::{Dream, Generation, Hypothesis, Snapshot, Threat},
};

use crate::{
    Entry, Frame, Golem,
    cli::output::{count, fields, indented, table, when},
    phrases::{ALERT, clocks, curation, epistemic, hazard, mood, one_line, response},
};

/// Characters of an entry that stand for it in a list.
const GIST_CHARS: usize = 110;

fn gist(golem: &Golem, id: EntryId) -> String {
    let text = golem.entry(id).map_or("(forgotten)".into(), |entry| one_line(&entry.knowledge.content));
    if text.chars().count() > GIST_CHARS {
        text.chars().take(GIST_CHARS).chain(['…']).collect()
    } else {
        text
    }
}

fn listed<const N: usize>(
    heads: [&str; N],
    rows: impl ExactSizeIterator<Item = [String; N]>,
    none: &str,
) -> String {
    if rows.len() == 0 { none.into() } else { table([heads.map(String::from)].into_iter().chain(rows)) }
}

pub fn snapshot(now: &Snapshot) -> String {
    let Snapshot { mortality, affect, sleep, decisions, .. } = now;
    let means = mortality.means.map_or("off".into(), |it| {
        format!("{} USDC, from {} at first; {} is its reserve", it.remaining, it.first, it.reserve)
    });
    let open = now.hypotheses.iter().filter(|it| it.is_open()).count() as u64;
    let facts = fields([
        ("Life", Some(clocks(now.tick, mortality))),
        ("Economic", Some(means)),
        ("Epistemic", Some(epistemic(mortality))),
        ("Stochastic", Some(hazard(mortality))),
        (
            "Chain",
            now.chain.as_ref().map(|it| {
                format!(
                    "{}, at block {} and {} behind{}; {}",
                    it.chain_id,
                    it.block,
                    it.chain_blocks_behind,
                    if it.stale { ", too stale to publish" } else { "" },
                    count(it.contracts, "contract", "contracts")
                )
            }),
        ),
        ("Regime", now.regime.map(|regime| regime.to_string())),
        (
            "Mood",
            Some(format!("{} ({})", affect.emotion.map_or("calm", |it| it.as_str()), mood(affect.mood))),
        ),
        (
            "Fears",
            Some(format!(
                "economic anxiety {:.2}, epistemic vertigo {:.2}, stochastic dread {:.2}",
                affect.economic_anxiety, affect.epistemic_vertigo, affect.stochastic_dread
            )),
        ),
        ("Curator", Some(curation(&now.curator))),
        (
            "Sleep",
            Some(format!(
                "pressure {:.1} of {}; {}; {} on trial",
                sleep.pressure,
                sleep.threshold,
                count(sleep.cycles, "dream", "dreams"),
                count(open, "hypothesis", "hypotheses")
            )),
        ),
        (
            "Decisions",
            Some(format!(
                "{} called for rules, {} for the small model, {} for the large; recall took {} a tier down",
                decisions.rules, decisions.small, decisions.large, decisions.downgraded
            )),
        ),
    ]);
    let unborn = if now.tick == 0 && mortality.death.is_none() {
        "\n\nIts time passes under `golem run`."
    } else {
        ""
    };
    format!("{facts}{unborn}{}", alert(&now.lineage))
}

fn alert(lineage: &[Generation]) -> String {
    lineage.last().filter(|last| last.alert).map_or(String::new(), |_| format!("\n\nAlert: {ALERT}"))
}

pub fn insights(items: &[Entry]) -> String {
    let row = |Entry { id, knowledge, .. }: &Entry| {
        let held =
            knowledge.pattern.as_ref().map(|it| format!("{}/{}", it.hits, it.trials)).unwrap_or_default();
        [
            id.to_string(),
            knowledge.status.to_string(),
            format!("{:.2}", knowledge.confidence),
            held,
            one_line(&knowledge.content),
        ]
    };
    listed(
        ["ID", "STATUS", "CONFIDENCE", "HELD", "INSIGHT"],
        items.iter().map(row),
        "It has found nothing yet. `golem episode` gives it something to learn from.",
    )
}

pub fn dreams(items: &[Dream]) -> String {
    let row = |it: &Dream| {
        let counts = [it.replayed.len(), it.staged.len(), it.rehearsed.len()].map(|count| count.to_string());
        let ([replayed, staged, rehearsed], intensive) =
            (counts, if it.intensive { "intensive" } else { "" });
        [
            it.cycle.to_string(),
            it.tick.to_string(),
            when(it.at),
            replayed,
            staged,
            rehearsed,
            intensive.into(),
        ]
    };
    listed(
        ["DREAM", "TICK", "WHEN", "REPLAYED", "STAGED", "REHEARSED", ""],
        items.iter().map(row),
        "It has not dreamed yet.",
    )
}

pub fn dream(dream: &Dream, known: &[Hypothesis], golem: &Golem) -> String {
    let staged = |id: &EntryId| {
        known
            .iter()
            .find(|it| it.id == *id)
            .map_or("(no longer kept)".into(), |it| format!("{} ({})", one_line(&it.text), it.status))
    };
    let replayed: Vec<_> = dream.replayed.iter().map(|id| gist(golem, *id)).collect();
    let times = |same: &[String]| {
        if same.len() > 1 { format!("{} ({} like it)", same[0], same.len()) } else { same[0].clone() }
    };
    let sections: [(_, Vec<String>); 3] = [
        ("Replayed", replayed.chunk_by(|a, b| a == b).map(times).collect()),
        ("Staged", dream.staged.iter().map(staged).collect()),
        ("Rehearsed", dream.rehearsed.iter().map(|it| threat(it, golem)).collect()),
    ];
    let title = format!(
        "{} {}, at tick {}, {}",
        if dream.intensive { "Intensive dream" } else { "Dream" },
        dream.cycle,
        dream.tick,
        when(dream.at)
    );
    sections
        .iter()
        .filter(|(_, items)| !items.is_empty())
        .fold(title, |text, (name, items)| format!("{text}\n\n{name}\n{}", indented(&items.join("\n"))))
}

pub fn hypotheses(items: &[Hypothesis]) -> String {
    let row = |it: &Hypothesis| {
        [it.cycle.to_string(), it.status.to_string(), format!("{:.2}", it.confidence), one_line(&it.text)]
    };
    listed(
        ["DREAM", "STATUS", "CONFIDENCE", "HYPOTHESIS"],
        items.iter().rev().map(row),
        "No dream has suggested anything yet.",
    )
}

fn threat(threat: &Threat, golem: &Golem) -> String {
    format!("{}: {}\n{}", threat.severity, gist(golem, threat.entry), indented(&response(threat)))
}

pub fn threats(items: &[Threat], golem: &Golem) -> String {
    let all: Vec<_> = items.iter().rev().map(|it| threat(it, golem)).collect();
    if all.is_empty() { "No dream has rehearsed a threat yet.".into() } else { all.join("\n") }
}

pub fn lineage(items: &[Generation]) -> String {
    let share = |value: Option<f64>| value.map(|value| format!("{value:.2}")).unwrap_or_default();
    let row = |it: &Generation| {
        let [generation, ticks, novel] =
            [it.generation.into(), it.ticks, it.novel].map(|number: u64| number.to_string());
        [
            generation,
            it.name.to_string(),
            when(it.born_at),
            ticks,
            share(it.vitality),
            novel,
            share(it.divergence),
            one_line(it.cause.as_deref().unwrap_or_default()),
        ]
    };
    listed(
        ["GEN", "NAME", "BORN", "TICKS", "VITALITY", "NEW INSIGHTS", "DIVERGENCE", "DIED OF"],
        items.iter().map(row),
        "",
    ) + &alert(items)
}

pub fn frame(frame: &Frame) -> String {
    let event = match frame {
        Frame::Snapshot { state, .. } => return snapshot(state),
        Frame::Gap { sequence } => return format!("Events up to {sequence} are no longer kept."),
        Frame::Event(event) => event,
    };
    let Value::Object(mut what) = json!(event.what) else { return String::new() };
    let plain = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    let name = what.remove("type").as_ref().map(plain).unwrap_or_default();
    let details: String = what
        .iter()
        .filter(|(_, value)| !value.is_null())
        .map(|(name, value)| format!(" {name}={}", plain(value)))
        .collect();
    format!("{}  tick {}  {name}{details}", event.sequence, event.tick)
}
