//! Text in columns. All that is drawn passes through here, which spells control codes out.

use ratatui::{
    buffer::CellWidth,
    text::{Line, Span},
};
use shared_proto::printable;
use unicode_segmentation::UnicodeSegmentation;

pub type Spans = Vec<Span<'static>>;

/// As ratatui will count it, which is not always as Unicode's tables do.
fn cells(grapheme: &str) -> usize {
    if grapheme.len() == 1 { 1 } else { grapheme.cell_width().into() }
}

/// The longest start of `text` that takes at most `width` columns, and its width.
fn start(text: &str, width: usize) -> (&str, usize) {
    if text.is_ascii() {
        return (&text[..width.min(text.len())], width.min(text.len()));
    }
    let mut used = 0;
    for (at, grapheme) in text.grapheme_indices(true) {
        if used + cells(grapheme) > width {
            return (&text[..at], used);
        }
        used += cells(grapheme);
    }
    (text, used)
}

pub fn width_of(text: &str) -> usize {
    start(text, usize::MAX / 2).1
}

pub fn width_of_all(spans: &[Span]) -> usize {
    spans.iter().map(|span| width_of(&span.content)).sum()
}

/// On one line.
pub fn inline(text: &str) -> String {
    printable(&text.replace("\r\n", "\n")).replace(['\n', '\t', '\u{2028}', '\u{2029}'], " ")
}

/// The spans on one line, cut with an ellipsis if need be, and the columns that they take.
fn cut(spans: Spans, width: usize) -> (Spans, usize) {
    let mut spans: Spans =
        spans.into_iter().map(|span| Span::styled(inline(&span.content), span.style)).collect();
    let whole = width_of_all(&spans);
    if whole <= width || width == 0 {
        return if whole <= width { (spans, whole) } else { (Vec::new(), 0) };
    }
    let mut used = 0;
    for at in 0..spans.len() {
        let (kept, kept_width) = start(&spans[at].content, width - 1 - used);
        used += kept_width;
        if kept.len() < spans[at].content.len() {
            spans[at].content = format!("{kept}…").into();
            spans.truncate(at + 1);
            break;
        }
    }
    (spans, used + 1)
}

pub fn fit(spans: Spans, width: usize) -> Line<'static> {
    cut(spans, width).0.into()
}

/// Exactly `width` columns of it.
pub fn column(span: Span<'static>, width: usize) -> Span<'static> {
    let style = span.style;
    let (spans, used) = cut(vec![span], width);
    Span::styled(
        spans.iter().map(|span| &*span.content).collect::<String>() + &" ".repeat(width - used),
        style,
    )
}

/// `left` at the start of the line and `right` at its end. It is `left` that gives way.
pub fn ends(left: Spans, right: Spans, width: usize) -> Line<'static> {
    let (right, right_width) = cut(right, width);
    let (left, left_width) = cut(left, width.saturating_sub(right_width + usize::from(right_width > 0)));
    [left, vec![" ".repeat(width - left_width - right_width).into()], right].concat().into()
}

/// The last `width` columns of a line that is being typed.
pub fn tail(text: &str, width: usize) -> String {
    let (text, mut used) = (inline(text), 0);
    let fitting = text.grapheme_indices(true).rev().take_while(|(_, grapheme)| {
        used += cells(grapheme);
        used <= width
    });
    text[fitting.last().map_or(text.len(), |(at, _)| at)..].into()
}

/// Lines break at a space where there is one.
pub fn wrap(text: &str, width: usize) -> Vec<String> {
    let mut lines = Vec::new();
    for paragraph in text.trim_end().lines() {
        let paragraph = inline(&paragraph.replace('\t', "    "));
        let mut rest = paragraph.trim_end();
        loop {
            // Enough for any line, so that a long text is not gone through again for each.
            let near = &rest[..rest.ceil_char_boundary(64 * width.max(1))];
            let mut end = start(near, width).0.len().max(near.graphemes(true).next().map_or(0, str::len));
            if end < rest.len() && !rest[end..].starts_with(' ') {
                end = rest[..end].rfind(' ').filter(|space| *space * 3 > end).unwrap_or(end);
            }
            lines.push(rest[..end].trim_end().to_owned());
            rest = rest[end..].trim_start();
            if rest.is_empty() {
                break;
            }
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use ratatui::{buffer::Buffer, layout::Rect};

    use super::*;

    #[test]
    fn a_wide_character_is_never_split() {
        assert_eq!(column("ガス代が安い".into(), 8).content, "ガス代… ");
        assert_eq!(wrap("ガス代が安い", 5), ["ガス", "代が", "安い"]);
        assert_eq!(tail("ガス代", 5), "ス代");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(402), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_text_keeps_to_its_columns_and_commands_nothing(text in "[a-c \n\r\t\u{1b}\u{9b}\u{202e}\u{301}\u{200d}ガｶﾞ🐉]{0,60}", width in 12..40usize) {
            let line = ends(vec![text.clone().into()], vec!["|".into()], width);
            let mut row = Buffer::empty(Rect::new(0, 0, 40, 1));
            row.set_line(0, 0, &line, 40);
            prop_assert_eq!(row[(width as u16 - 1, 0)].symbol(), "|");
            for line in wrap(&text, width).into_iter().chain([column(text.clone().into(), width).to_string()]) {
                prop_assert!(width_of(&line) <= width && !line.contains(char::is_control), "{line:?}");
            }
        }
    }
}
