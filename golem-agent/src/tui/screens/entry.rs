//! One entry in full: its card, how its confidence came about, and what it is linked to.

use ratatui::{style::Stylize, text::Span};
use shared_proto::{
    grimoire::{Episode, Kind, Knowledge},
    ids::EntryId,
    time::Timestamp,
};

use crate::{
    phrases::{self, count, percent, when},
    tui::{
        desks::{Cited, Detail},
        parts::{
            figures::{ACCENT, ago, bar, dollars, dotted, spaced, sparkline, verb},
            list::badges,
            page::Page,
        },
    },
};

/// Of links, changes of confidence, and keys of metadata. `golem show` has them all.
const MAX_LISTED: usize = 100;

pub fn page(detail: &Detail, now: Timestamp, page: &mut Page) {
    let Detail { entry, card, led_to, cited, .. } = detail;
    let knowledge = &entry.knowledge;
    let tick = card.tick.map(|tick| format!("tick {tick}").dim());
    let facts = badges(card, now).into_iter().chain([tick, Some(when(card.at).dim())]);
    page.ends(dotted(facts), card.pnl.map(dollars).into_iter().collect());
    page.gap();
    page.text(knowledge.content.clone().bold());
    page.gap();
    if let Some(it) = &knowledge.episode {
        episode(it, page);
    }
    particulars(knowledge, page);
    if !matches!(card.kind, Kind::Episode | Kind::DreamJournal)
        || !detail.history.confidence_changes.is_empty()
    {
        standing(detail, now, page);
    }
    provenance(detail, page);
    links("Drawn from", &card.sources, cited, page);
    links("Led to", led_to, cited, page);
}

fn joined(items: impl IntoIterator<Item = impl ToString>, with: &str) -> Option<String> {
    Some(items.into_iter().map(|item| item.to_string()).collect::<Vec<_>>().join(with))
        .filter(|it| !it.is_empty())
}

/// A JSON value, with a string's quotes left off.
fn plain(json: &str) -> String {
    serde_json::from_str(json).unwrap_or_else(|_| json.into())
}

fn episode(
    Episode { market, signals, action, outcome, reflection, importance, .. }: &Episode,
    page: &mut Page,
) {
    if let Some(market) = market {
        let readings = market
            .readings
            .iter()
            .flat_map(|all| all.iter())
            .map(|(name, value)| format!("{name} {}", plain(value)));
        page.field(
            "Market",
            joined(market.regime.map(|it| spaced(it.as_str())).into_iter().chain(readings), " · "),
        );
    }
    page.field("Signals", joined(signals.iter().flatten(), ", "));
    if let Some(action) = action {
        page.field("Action", action.description.clone());
        page.field("Tools", joined(action.tools.iter().flatten(), ", "));
        page.field("Reasoning", action.reasoning.clone());
    }
    if let Some(outcome) = outcome {
        let verdict =
            outcome.success.map(|is_success| if is_success { "a success" } else { "a failure" }.to_owned());
        page.field(
            "Outcome",
            joined([&outcome.label, &outcome.description, &verdict].into_iter().flatten(), " · "),
        );
        page.field("Gas", outcome.gas.map(|gas| format!("${gas:.2}")));
        page.field("Transaction", outcome.transaction.clone());
    }
    if let Some(reflection) = reflection {
        page.field("Expected", reflection.expected.clone());
        page.field("Otherwise", reflection.counterfactual.clone());
        page.field("Lessons", reflection.lessons.clone());
        page.field("Surprise", reflection.surprise.map(|it| format!("{it:.2}")));
    }
    page.field("Importance", importance.map(|it| format!("{it:.2}")));
}

fn particulars(knowledge: &Knowledge, page: &mut Page) {
    if let Some(rule) = &knowledge.heuristic {
        page.field("When", rule.condition.clone());
        page.field("Then", rule.action.clone());
    }
    if let Some(warning) = &knowledge.warning {
        page.field("Raised by", warning.trigger.clone());
        page.field("Expiry", Some(warning.expires_at.map_or("none".into(), when)));
        page.field("Resolved", joined(warning.resolved_at.map(when).iter().chain(&warning.resolution), ": "));
    }
    if let Some(link) = &knowledge.causal_link {
        let weight = link.weight.map_or(String::new(), |weight| format!(", with a weight of {weight:.2}"));
        let verb = verb(link.relationship);
        page.field("Link", Some(format!("{} {verb} {}{weight}", link.source.label, link.target.label)));
    }
    page.field("Pattern", knowledge.pattern.as_deref().map(phrases::pattern));
    page.field("Feeling", knowledge.emotion.map(phrases::mood));
    page.field("Domain", knowledge.domain.clone());
    page.field("Regimes", joined(knowledge.regimes.iter().map(|it| spaced(it.as_str())), ", "));
    page.field("Tags", joined(&knowledge.tags, ", "));
    let metadata =
        knowledge.metadata.iter().take(MAX_LISTED).map(|(name, value)| format!("{name}: {}", plain(value)));
    page.field("Metadata", joined(metadata, "\n"));
    page.more(knowledge.metadata.iter().skip(MAX_LISTED).count(), "key", "keys");
}

fn standing(Detail { card, history, .. }: &Detail, now: Timestamp, page: &mut Page) {
    let changes = &history.confidence_changes;
    let first = changes.first().map_or(history.stored_confidence, |it| it.from);
    let levels: Vec<_> = [first].into_iter().chain(changes.iter().map(|it| it.to)).collect();
    let trend = (!changes.is_empty())
        .then(|| [format!("  {}", sparkline(&levels, 16)).fg(ACCENT), format!(" from {first:.2}").dim()]);
    let trend: Vec<_> = trend.into_iter().flatten().collect();
    let level =
        |confidence: f64| [vec![format!("{confidence:.2} ").bold()], bar(confidence, 10, ACCENT)].concat();
    page.heading("Standing");
    if card.confidence == history.stored_confidence {
        page.row("Confidence", [level(card.confidence), trend].concat());
    } else {
        page.row(
            "Confidence",
            [level(card.confidence), vec!["  after the discount for its origin".dim()]].concat(),
        );
        page.row("Undiscounted", [level(history.stored_confidence), trend].concat());
    }
    let confirmed =
        history.last_confirmed_at.map_or(String::new(), |at| format!("; last confirmed {}", ago(at, now)));
    page.field(
        "Evidence",
        Some(format!("{} for, {} against{confirmed}", history.confirmations, history.contradictions)),
    );
    if let Some(last) = history.last_activated_at {
        let (uses, rate) =
            (history.activations, percent(history.successes as f64 / history.activations as f64));
        page.field(
            "Used",
            Some(format!("{}, {rate} with success; last {}", count(uses, "time", "times"), ago(last, now))),
        );
        if let Some(pnl) = history.pnl {
            let each = (uses > 1).then(|| [", or ".into(), dollars(pnl / uses as f64), " a use".into()]);
            page.row("P&L", [dollars(pnl)].into_iter().chain(each.into_iter().flatten()).collect());
        }
    }
    if !changes.is_empty() {
        page.heading("History");
        let change = |at: Timestamp, to: f64| Span::from(format!("{}  {to:.2}  ", when(at))).dim();
        for it in changes.iter().rev().take(MAX_LISTED) {
            page.hanging(change(it.stamp.time(), it.to), it.reason.clone().into());
        }
        page.more(changes.len().saturating_sub(MAX_LISTED), "change", "changes");
        page.hanging(change(card.at, first), "created".into());
    }
}

fn provenance(Detail { entry, history, author, .. }: &Detail, page: &mut Page) {
    page.heading("Provenance");
    page.field("Source", Some(phrases::provenance(entry)));
    page.field(
        "Written by",
        Some(author.as_ref().map_or(history.origin.golem.to_string(), ToString::to_string)),
    );
    page.field("Bloodstain", history.bloodstain.then_some("a testament cites it"));
    page.field(
        "Edited",
        (history.edits > 0)
            .then(|| format!("{}, last {}", count(history.edits, "time", "times"), when(history.updated_at))),
    );
    page.field("Decay", Some(entry.knowledge.decay_class.as_str()));
    page.field("Id", Some(entry.id.to_string()));
}

fn links(title: &str, ids: &[EntryId], cited: &Cited, page: &mut Page) {
    if !ids.is_empty() {
        page.heading(format!("{title} ({})", ids.len()));
    }
    for id in ids.iter().take(MAX_LISTED) {
        page.link("", cited.get(id).map(AsRef::as_ref));
    }
    page.more(ids.len().saturating_sub(MAX_LISTED), "entry", "entries");
}
