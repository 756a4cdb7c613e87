//! Lines and curves, in Braille dots.

use ratatui::{
    buffer::Buffer,
    layout::Rect,
    style::{Color, Style},
    symbols::Marker,
    text::Span,
    widgets::{
        Widget,
        canvas::{Canvas, Line},
    },
};

/// In cells, from the top left of an area. A cell's middle is at a half.
pub type Spot = (f64, f64);

/// Draws the strokes over what is there, and leaves the cells that they do not touch.
pub fn strokes(buffer: &mut Buffer, area: Rect, style: Style, strokes: &[(Spot, Spot)]) {
    if strokes.is_empty() {
        return;
    }
    let (mut layer, width, height) = (Buffer::empty(area), f64::from(area.width), f64::from(area.height));
    let canvas = Canvas::default().marker(Marker::Braille).x_bounds([0.0, width]).y_bounds([0.0, height]);
    let line =
        |(from, to): &(Spot, Spot)| Line::new(from.0, height - from.1, to.0, height - to.1, Color::Reset);
    canvas
        .paint(|context| {
            for stroke in strokes.iter() {
                context.draw(&line(stroke));
            }
        })
        .render(area, &mut layer);
    for position in area.positions().filter(|position| !matches!(layer[*position].symbol(), " " | "\u{2800}"))
    {
        buffer[position].reset();
        buffer[position].set_symbol(layer[position].symbol()).set_style(style);
    }
}

/// Writes a few letters with their middle at a spot, if that is in the area.
pub fn write_at(buffer: &mut Buffer, area: Rect, (x, y): Spot, span: Span) {
    let x = x - (span.width() as f64 - 1.0) / 2.0;
    if x >= 0.0 && y >= 0.0 && x < area.width.into() && y < area.height.into() {
        let span = Span::styled(span.content, Style::reset().patch(span.style));
        buffer.set_span(area.x + x as u16, area.y + y as u16, &span, area.width - x as u16);
    }
}

/// The spot at `turn` of a full turn clockwise from the top. `radius` is in rows, which are twice as tall as wide.
pub fn round(middle: Spot, radius: f64, turn: f64) -> Spot {
    let (sin, cos) = (turn * std::f64::consts::TAU).sin_cos();
    (middle.0 + 2.0 * radius * sin, middle.1 - radius * cos)
}

pub fn arc(middle: Spot, radius: f64, from: f64, to: f64) -> Vec<(Spot, Spot)> {
    let at = |step: u32| round(middle, radius, from + (to - from) * f64::from(step) / 48.0);
    (0..48).map(|step| (at(step), at(step + 1))).collect()
}
