//! A page of lines that scrolls, in which the cursor goes from stop to stop.

use std::ops::Range;

use ratatui::{
    buffer::Buffer,
    layout::Rect,
    style::{Style, Stylize},
    text::{Line, Span},
};
use shared_proto::ids::EntryId;

use super::{
    figures::{self, ACCENT},
    text::{Spans, column, ends, fit, wrap},
};
use crate::{browse::Card, phrases::count};

/// The columns of the cursor's mark, and those of the scroll bar.
pub const GUTTER: u16 = 2;
const LABEL_WIDTH: usize = 16;
/// Of one text. A page is laid out for each frame.
const MAX_TEXT_BYTES: usize = 16 << 10;

/// What Enter does at a stop.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Entry(EntryId),
    /// Opens or shuts a section of a testament.
    Fold(usize, usize),
    Patch(u64),
    Nothing,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Move {
    Up,
    Down,
    PageUp,
    PageDown,
    Top,
    Bottom,
}

pub struct Page {
    pub width: usize,
    lines: Vec<Line<'static>>,
    stops: Vec<(Range<usize>, Target)>,
}

impl Page {
    pub fn new(area: Rect) -> Self {
        Self { width: area.width.saturating_sub(2 * GUTTER).into(), lines: Vec::new(), stops: Vec::new() }
    }

    /// A few words in place of what an area would show.
    pub fn say(words: &'static str, area: Rect, buffer: &mut Buffer) {
        let mut page = Self::new(area);
        page.text(words);
        Scroll::default().draw(page, area, buffer);
    }

    /// One blank line, unless there is one already.
    pub fn gap(&mut self) {
        if self.lines.last().is_some_and(|last| !last.spans.is_empty()) {
            self.lines.push(Line::default());
        }
    }

    pub fn line(&mut self, spans: Spans) {
        self.lines.push(fit(spans, self.width));
    }

    pub fn ends(&mut self, left: Spans, right: Spans) {
        self.lines.push(ends(left, right, self.width));
    }

    pub fn heading(&mut self, title: impl Into<String>) {
        self.gap();
        let title = format!("{} ", title.into());
        let rule = "─".repeat(self.width.saturating_sub(super::text::width_of(&title)));
        self.line(vec![title.bold().fg(ACCENT), rule.dim()]);
    }

    /// `text` is wrapped, with `lead` before its first line.
    pub fn hanging(&mut self, lead: Span<'static>, text: Span<'static>) {
        let (indent, mut lead) = (super::text::width_of(&lead.content), Some(lead));
        let (shown, rest) = text.content.split_at(text.content.floor_char_boundary(MAX_TEXT_BYTES));
        for line in wrap(shown, self.width.saturating_sub(indent)) {
            self.line(vec![lead.take().unwrap_or(" ".repeat(indent).into()), Span::styled(line, text.style)]);
        }
        self.more(rest.len(), "byte", "bytes");
    }

    /// Says how much was left out, if anything was.
    pub fn more(&mut self, left_out: usize, one: &str, many: &str) {
        if left_out > 0 {
            self.line(vec![format!("… and {} more", count(left_out as u64, one, many)).dim().italic()]);
        }
    }

    pub fn text(&mut self, text: impl Into<Span<'static>>) {
        self.hanging(Span::default(), text.into());
    }

    pub fn field(&mut self, label: &str, value: Option<impl Into<Span<'static>>>) {
        if let Some(value) = value {
            self.hanging(Self::label(label), value.into());
        }
    }

    /// A field on one line.
    pub fn row(&mut self, label: &str, value: Spans) {
        self.line([vec![Self::label(label)], value].concat());
    }

    fn label(label: &str) -> Span<'static> {
        let mut label = column(label.to_owned().dim(), LABEL_WIDTH - 1);
        label.content.to_mut().push(' ');
        label
    }

    pub fn stop(&mut self, target: Target, fill: impl FnOnce(&mut Self)) {
        let first = self.lines.len();
        fill(self);
        self.stops.push((first..self.lines.len(), target));
    }

    /// A stop that leads to an entry, or else a word on its having been forgotten.
    pub fn link(&mut self, lead: &'static str, card: Option<&Card>) {
        let Some(card) = card else {
            return self.line(vec![lead.into(), "a forgotten entry".dim().italic()]);
        };
        let left = vec![lead.into(), figures::kind(card), " ".into(), card.excerpt.clone().into()];
        let right = card.pnl.map(figures::dollars).into_iter().collect();
        self.stop(Target::Entry(card.id), |page| page.ends(left, right));
    }
}

/// Where a reader is in a page, and what that page had when it was last drawn.
#[derive(Debug, Clone, Default)]
pub struct Scroll {
    top: usize,
    stop: usize,
    stops: Vec<(Range<usize>, Target)>,
    length: usize,
    height: usize,
}

impl Scroll {
    fn is_in_view(&self, stop: usize) -> bool {
        self.stops
            .get(stop)
            .is_some_and(|(lines, _)| lines.end > self.top && lines.start < self.top + self.height)
    }

    /// That of the cursor's stop, if it is in view.
    pub fn target(&self) -> Option<Target> {
        self.is_in_view(self.stop).then(|| self.stops[self.stop].1)
    }

    /// To the next stop that leads to an entry, with the heading above it.
    pub fn go_to_link(&mut self) {
        if let Some(stop) =
            (self.stop..self.stops.len()).find(|stop| matches!(self.stops[*stop].1, Target::Entry(_)))
        {
            (self.stop, self.top) = (stop, self.stops[stop].0.start.saturating_sub(1));
            self.settle();
        }
    }

    /// To the next stop if that is near, and else by a line, so that nothing between two stops is skipped.
    pub fn go(&mut self, step: Move) {
        let (last_top, bottom) = (self.length.saturating_sub(self.height), self.top + self.height);
        let lines =
            |stop: Option<usize>| Some(self.stops.get(stop?)?.0.clone()).filter(|_| self.target().is_some());
        match (step, lines(self.stop.checked_sub(1)), lines(Some(self.stop + 1))) {
            (Move::Down, _, Some(next)) if next.start <= bottom + 1 => {
                (self.stop, self.top) =
                    (self.stop + 1, self.top.max(next.end.saturating_sub(self.height).min(next.start)));
            }
            (Move::Up, Some(previous), _) if previous.end + 1 >= self.top => {
                (self.stop, self.top) = (self.stop - 1, self.top.min(previous.start));
            }
            (Move::Down, ..) => self.top += 1,
            (Move::Up, ..) => self.top = self.top.saturating_sub(1),
            (Move::PageDown, ..) => self.top += self.height.saturating_sub(1),
            (Move::PageUp, ..) => self.top = self.top.saturating_sub(self.height.saturating_sub(1)),
            (Move::Top, ..) => (self.top, self.stop) = (0, 0),
            (Move::Bottom, ..) => (self.top, self.stop) = (last_top, usize::MAX),
        }
        self.settle();
    }

    /// Keeps the view within the page, and the cursor within the view.
    fn settle(&mut self) {
        self.top = self.top.min(self.length.saturating_sub(self.height));
        self.stop = self.stop.min(self.stops.len().saturating_sub(1));
        let in_view = (0..self.stops.len()).filter(|stop| self.is_in_view(*stop));
        self.stop = in_view.min_by_key(|stop| stop.abs_diff(self.stop)).unwrap_or(self.stop);
    }

    pub fn draw(&mut self, Page { mut lines, stops, .. }: Page, area: Rect, buffer: &mut Buffer) {
        lines.pop_if(|last| last.spans.is_empty());
        // What is new may have moved the cursor's stop, and then the view moves with it.
        if let Some((was, target)) =
            self.stops.get(self.stop).filter(|(_, it)| self.stop > 0 && *it != Target::Nothing)
        {
            let same = (0..stops.len()).filter(|stop| stops[*stop].1 == *target);
            if let Some(stop) = same.min_by_key(|stop| stop.abs_diff(self.stop)) {
                (self.top, self.stop) = ((self.top + stops[stop].0.start).saturating_sub(was.start), stop);
            }
        }
        (self.stops, self.length, self.height) = (stops, lines.len(), area.height.into());
        self.settle();
        let marked = self.stops.get(self.stop).map_or(0..0, |(lines, _)| lines.clone());
        for ((at, line), y) in lines.iter().enumerate().skip(self.top).zip(area.top()..area.bottom()) {
            put(buffer, area, y, line, marked.contains(&at));
        }
        scroll_bar(buffer, area, self.top, self.height, self.length);
    }
}

/// A line between the gutters, with or without the cursor's mark.
pub fn put(buffer: &mut Buffer, area: Rect, y: u16, line: &Line, is_marked: bool) {
    buffer.set_line(area.x + GUTTER, y, line, area.width.saturating_sub(2 * GUTTER));
    if is_marked {
        buffer.set_string(area.x, y, "▌", Style::new().fg(ACCENT));
    }
}

pub fn scroll_bar(buffer: &mut Buffer, area: Rect, top: usize, shown: usize, length: usize) {
    if length <= shown || area.is_empty() {
        return;
    }
    let height = usize::from(area.height);
    let thumb = (height * shown / length).max(1);
    let first = ((height - thumb) * top).div_ceil(length - shown);
    for (at, y) in (area.top()..area.bottom()).enumerate() {
        let symbol = if (first..first + thumb).contains(&at) { "┃".into() } else { "│".dim() };
        buffer.set_span(area.right() - 1, y, &symbol, 1);
    }
}
