//! A list of entries, however long, of which only the rows in view are drawn.

use ratatui::{
    buffer::Buffer,
    layout::Rect,
    style::Stylize,
    text::{Line, Span},
};
use shared_proto::{
    grimoire::{Kind, Provenance, Status},
    ids::EntryId,
    time::Timestamp,
};

use super::{
    figures::{self, ACCENT, ago, dotted},
    page::{GUTTER, Move, put, scroll_bar},
    text::{Spans, ends, fit, inline, wrap},
};
use crate::{
    browse::{Ask, Card, Listing, Sort},
    phrases::count,
};

/// With the space before it.
const CONFIDENCE_WIDTH: usize = 5;

#[derive(Debug, Clone, Copy, Default)]
pub struct Cursor {
    pub at: usize,
    top: usize,
    /// The entry that it stays on when the list changes under it. At the top it stays at the top.
    held: Option<EntryId>,
}

#[derive(Default)]
pub struct List {
    pub ask: Ask,
    pub cursor: Cursor,
    /// The last answer, which may be to an earlier `ask`.
    pub listing: Option<Listing>,
    shown: usize,
}

impl List {
    pub fn is_current(&self) -> bool {
        self.listing.as_ref().is_some_and(|listing| listing.ask == self.ask)
    }

    /// Another filter or order starts from the top.
    pub fn rewind(&mut self) {
        self.cursor = Cursor::default();
    }

    /// Another query keeps the scroll.
    pub fn search(&mut self, query: &str) {
        if self.ask.query != query {
            (self.ask.query, self.cursor.held) = (query.into(), None);
        }
    }

    pub fn accept(&mut self, listing: Listing) {
        if listing.ask != self.ask {
            return;
        }
        let Cursor { at, top, held } = &mut self.cursor;
        let moved = held.and_then(|held| listing.rows.iter().position(|row| row.id == held));
        let now = moved.unwrap_or(*at).min(listing.rows.len().saturating_sub(1));
        (*top, *at) = ((*top + now).saturating_sub(*at), now);
        self.listing = Some(listing);
    }

    pub fn selected(&self) -> Option<&Card> {
        Some(&self.listing.as_ref()?.rows.get(self.cursor.at)?.card)
    }

    /// Keeps the cursor on its entry, even at the top.
    pub fn hold(&mut self) -> Option<EntryId> {
        self.cursor.held = self.selected().map(|card| card.id);
        self.cursor.held
    }

    pub fn go(&mut self, step: Move) {
        let (at, last) =
            (self.cursor.at, self.listing.as_ref().map_or(0, |it| it.rows.len().saturating_sub(1)));
        self.cursor.at = match step {
            Move::Up => at.saturating_sub(1),
            Move::Down => at + 1,
            Move::PageUp => at.saturating_sub(self.shown),
            Move::PageDown => at + self.shown,
            Move::Top => 0,
            Move::Bottom => last,
        }
        .min(last);
        self.cursor.held = self.hold().filter(|_| self.cursor.at > 0 && self.is_current());
    }

    pub fn draw(&mut self, area: Rect, buffer: &mut Buffer, now: Timestamp) {
        let Some(Listing { rows, ask, .. }) = &self.listing else { return };
        let (at, width) = (self.cursor.at, area.width.saturating_sub(2 * GUTTER).into());
        let lines = |place: usize| lines(&rows[place].card, ask.sort, place == at, width, now);
        // The first of the rows that fit above an end. Each has a gap below it, but for the last.
        let first_before = |end: usize| {
            let mut room = i32::from(area.height) + 1;
            let fitting = (0..end).rev().take_while(|place| {
                room -= lines(*place).len() as i32 + 1;
                room >= 0
            });
            fitting.last().unwrap_or(end.saturating_sub(1))
        };
        self.cursor.top = self.cursor.top.clamp(first_before(rows.len().min(at + 1)).min(at), at);
        let (top, mut y) = (self.cursor.top.min(first_before(rows.len())), area.top());
        self.shown = 0;
        for (place, lines) in (top..rows.len()).map(|place| (place, lines(place))) {
            if y + lines.len() as u16 > area.bottom() {
                break;
            }
            for (line, y) in lines.iter().zip(y..) {
                put(buffer, area, y, line, place == at);
            }
            (y, self.shown) = (y + lines.len() as u16 + 1, self.shown + 1);
        }
        scroll_bar(buffer, area, top, self.shown, rows.len());
    }
}

/// What sort of entry it is, and how it stands.
pub fn badges(card: &Card, now: Timestamp) -> Vec<Option<Span<'static>>> {
    let is_warning = card.kind == Kind::Warning;
    let ended = card.warning.as_ref().filter(|it| !it.is_active(now));
    vec![
        is_warning.then(|| {
            if card.stands(now) { figures::severity(card.severity()) } else { card.severity().as_str().dim() }
        }),
        Some(figures::kind(card)),
        ended.map(|it| if it.resolved_at.is_some() { "resolved".italic() } else { "expired".italic() }),
        (card.status != Status::Active).then(|| card.status.as_str().italic()),
        card.feeling
            .filter(|_| card.emotion.is_some())
            .map(|feeling| figures::emotion(card.emotion, feeling)),
        card.is_flashbulb().then(|| "flashbulb".bold()),
    ]
}

/// Its text on one line or two, and then its facts.
fn lines(card: &Card, sort: Sort, is_selected: bool, width: usize, now: Timestamp) -> Vec<Line<'static>> {
    let excerpt = inline(&card.excerpt);
    let first = wrap(&excerpt, width - CONFIDENCE_WIDTH).into_iter().next().unwrap_or_default();
    let rest = excerpt[first.len()..].trim();
    let text = |text: &str| vec![if is_selected { text.to_owned().bold() } else { text.to_owned().into() }];
    let says_confidence =
        sort == Sort::Confidence || !matches!(card.kind, Kind::Episode | Kind::DreamJournal);
    let confidence: Spans =
        says_confidence.then(|| format!("{:.2}", card.confidence).fg(ACCENT)).into_iter().collect();
    let facts = [
        (card.activations > 0).then(|| count(card.activations, "use", "uses")),
        Some(ago(card.at, now)),
        card.domain.clone(),
        (card.confirmations + card.contradictions > 0)
            .then(|| format!("{} for, {} against", card.confirmations, card.contradictions)),
        card.tick.map(|tick| format!("tick {tick}")),
        (card.provenance != Provenance::Own && card.kind != Kind::DreamJournal)
            .then(|| card.provenance.to_string()),
    ];
    let facts = dotted(badges(card, now).into_iter().chain(facts.map(|fact| fact.map(Stylize::dim))));
    let second = (!rest.is_empty()).then(|| fit(text(rest), width - CONFIDENCE_WIDTH));
    let facts = ends(facts, card.pnl.map(figures::dollars).into_iter().collect(), width);
    [ends(text(&first), confidence, width)].into_iter().chain(second).chain([facts]).collect()
}
