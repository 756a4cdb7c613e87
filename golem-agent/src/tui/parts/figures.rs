//! Small figures and badges. None tells anything by colour alone.

use ratatui::{
    buffer::Buffer,
    layout::Rect,
    style::{Color, Stylize},
    text::{Line, Span},
};
use shared_proto::{
    grimoire::{Kind, Pad, Relationship, Severity},
    ids::EntryId,
    life::{Emotion, Perception, Phase},
    time::Timestamp,
};

use super::text::{Spans, fit, width_of_all};
use crate::browse::Card;

pub const ACCENT: Color = Color::Cyan;

const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];

/// A word of the wire, for a person.
pub fn spaced(word: &str) -> String {
    word.replace('_', " ")
}

pub fn capital(text: &str) -> String {
    let mut chars = text.chars();
    chars.next().into_iter().flat_map(char::to_uppercase).chain(chars).collect()
}

pub fn sentence(words: &impl ToString) -> String {
    format!("{}.", capital(&words.to_string()))
}

/// The end of an id. Its start is a time, which neighbours share.
pub fn short(id: EntryId) -> String {
    id.to_string().split_off(30)
}

pub fn span_of(seconds: u64) -> String {
    match seconds {
        0..60 => format!("{seconds}s"),
        60..3_600 => format!("{}m", seconds / 60),
        3_600..172_800 => format!("{}h", seconds / 3_600),
        _ => format!("{}d", seconds / 86_400),
    }
}

pub fn ago(then: Timestamp, now: Timestamp) -> String {
    match now.since(then).as_secs() {
        0..60 => "just now".into(),
        seconds @ 60..5_184_000 => format!("{} ago", span_of(seconds)),
        _ => then.day(),
    }
}

pub fn dollars(pnl: f64) -> Span<'static> {
    let amount = if pnl.abs() < 1e12 { format!("{:.2}", pnl.abs()) } else { format!("{:.2e}", pnl.abs()) };
    if pnl < 0.0 { format!("-${amount}").red() } else { format!("+${amount}").green() }
}

/// A share from 0 to 1.
pub fn bar(share: f64, width: usize, colour: Color) -> Spans {
    let filled = (share.clamp(0.0, 1.0) * width as f64).round() as usize;
    vec!["━".repeat(filled).fg(colour), "┄".repeat(width - filled).dim()]
}

/// The last `width` of the shares.
pub fn sparkline(shares: &[f64], width: usize) -> String {
    let bar = |share: &f64| BARS[((share * 8.0) as usize).min(7)];
    shares[shares.len().saturating_sub(width)..].iter().map(bar).collect()
}

pub fn emotion(emotion: Option<Emotion>, feeling: Pad) -> Span<'static> {
    let dots = ((feeling.intensity() * 5.0).ceil() as usize).clamp(1, 5);
    let text =
        format!("{} {}{}", emotion.map_or("calm", Emotion::as_str), "●".repeat(dots), "○".repeat(5 - dots));
    text.fg(match emotion {
        Some(Emotion::Joy | Emotion::Trust) => Color::Green,
        Some(Emotion::Anger | Emotion::Fear | Emotion::Disgust) => Color::Red,
        Some(Emotion::Sadness) => Color::LightBlue,
        Some(Emotion::Anticipation) => Color::Yellow,
        Some(_) => Color::Magenta,
        None => Color::Reset,
    })
}

pub fn severity(severity: Severity) -> Span<'static> {
    severity.as_str().to_uppercase().bold().fg(match severity {
        Severity::Low => Color::LightBlue,
        Severity::Medium => Color::Yellow,
        _ => Color::Red,
    })
}

pub fn phase_colour(phase: Phase) -> Color {
    match phase {
        Phase::Thriving | Phase::Stable => Color::Green,
        Phase::Conservation => Color::Yellow,
        _ => Color::Red,
    }
}

/// How far a Sleepwalker is behind its chain.
pub fn lag(chain: &Perception) -> Span<'static> {
    match chain.chain_blocks_behind {
        _ if chain.stale => "○ syncing".red(),
        0 => "● in step".green(),
        behind => format!("◐ {behind} behind").yellow(),
    }
}

/// What stands between the two ends of a link.
pub fn verb(relationship: Relationship) -> &'static str {
    match relationship {
        Relationship::Correlates => "correlates with",
        Relationship::DerivedFrom => "is derived from",
        other => other.as_str(),
    }
}

pub fn kind(card: &Card) -> Span<'static> {
    spaced(card.episode_type.map_or(card.kind.as_str(), |it| it.as_str())).fg(match card.kind {
        Kind::Episode | Kind::RegimeShift => Color::LightBlue,
        Kind::Heuristic | Kind::StrategyFragment => Color::Green,
        Kind::Warning => Color::Yellow,
        Kind::DreamJournal | Kind::DeathReflection => Color::Magenta,
        _ => ACCENT,
    })
}

/// With a dot between each two.
pub fn dotted(spans: impl IntoIterator<Item = Option<Span<'static>>>) -> Spans {
    spans.into_iter().flatten().flat_map(|span| [" · ".dim(), span]).skip(1).collect()
}

/// A rule with a few words set in it.
pub fn rule(left: Spans, right: Spans, area: Rect, buffer: &mut Buffer) {
    let padded = |spans: Spans| {
        if spans.is_empty() { spans } else { [vec![" ".into()], spans, vec![" ".into()]].concat() }
    };
    let width = usize::from(area.width) - 2;
    let right = fit(padded(right), width / 2);
    let left = fit(padded(left), width - width_of_all(&right.spans));
    let fill = "─".repeat(width.saturating_sub(width_of_all(&left.spans) + width_of_all(&right.spans)));
    let line: Line =
        [vec!["─".dim()], left.spans, vec![fill.dim()], right.spans, vec!["─".dim()]].concat().into();
    buffer.set_line(area.x, area.y, &line, area.width);
}
