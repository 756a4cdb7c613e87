//! The mood and its history, the mortality emotions, and the memories that were felt.

use ratatui::{
    buffer::Buffer,
    layout::{Constraint, Layout, Rect},
    style::{Color, Style, Stylize},
};
use shared_proto::{grimoire::Pad, life::MoodPoint};

use crate::{
    browse::Feeling,
    phrases::count,
    tui::{
        desks::Life,
        parts::{
            figures::{ACCENT, bar, emotion, sparkline},
            list::List,
            page::{Page, Scroll, Target},
            sketch::{arc, round, strokes, write_at},
            text::column,
        },
    },
};

const AXES: [(&str, Color); 3] =
    [("Pleasure", Color::Green), ("Arousal", Color::Yellow), ("Dominance", Color::LightBlue)];
/// Columns and rows.
const DIAL: (u16, u16) = (24, 10);
/// A flat mood is not stretched to look like a stormy one.
const LEAST_RANGE: f64 = 0.2;

fn levels(mood: Pad) -> [f64; 3] {
    [mood.pleasure, mood.arousal, mood.dominance].map(|level| (level * 100.0).round() / 100.0 + 0.0)
}

/// Each axis's name and level, and below that its course.
pub fn courses(moods: &[Pad], page: &mut Page, indent: &'static str) {
    let width = page.width - indent.len();
    for (axis, (name, colour)) in AXES.into_iter().enumerate() {
        let course: Vec<_> = moods.iter().map(|mood| levels(*mood)[axis]).collect();
        let (least, most) =
            course.iter().fold((1.0f64, -1.0f64), |(least, most), it| (least.min(*it), most.max(*it)));
        let (middle, range) = ((least + most) / 2.0, (most - least).max(LEAST_RANGE));
        // Stretched or thinned to the width, so that it ends on the last.
        let share = |column: usize| {
            0.5 + (course[((column + 1) * course.len()).div_ceil(width) - 1] - middle) / range
        };
        let Some(last) = course.last() else { return };
        let title = vec![indent.into(), format!("{name:<10}").fg(colour), format!("{last:+.2}").bold()];
        page.ends(title, vec![format!("{least:+.2} to {most:+.2}").dim()]);
        page.line(vec![indent.into(), sparkline(&Vec::from_iter((0..width).map(share)), width).fg(colour)]);
    }
}

/// -1 is at the middle, and 1 on the rim.
fn dial(mood: Pad, area: Rect, buffer: &mut Buffer) {
    let (middle, radius) = (
        (f64::from(area.width) / 2.0 - 1.0, f64::from(area.height) / 2.0 + 0.5),
        f64::from(area.height) / 2.0 - 1.0,
    );
    let at = |axis: usize, reach: f64| round(middle, reach, axis as f64 / 3.0);
    let spokes = (0..3).map(|axis| (middle, at(axis, radius)));
    strokes(buffer, area, Style::new().dim(), &Vec::from_iter(spokes.chain(arc(middle, radius, 0.0, 1.0))));
    let corner = |axis: usize| at(axis, radius * (levels(mood)[axis % 3] + 1.0) / 2.0);
    strokes(
        buffer,
        area,
        Style::new().fg(ACCENT).bold(),
        &[0, 1, 2].map(|axis| (corner(axis), corner(axis + 1))),
    );
    for (axis, (name, colour)) in AXES.into_iter().enumerate() {
        write_at(buffer, area, at(axis, radius + 0.8), name[..1].fg(colour).bold());
    }
}

/// Draws the figures, and gives the room that is left for the page.
pub fn mood(life: &Life, area: Rect, buffer: &mut Buffer, page: &mut Page) -> Rect {
    let (affect, points) = (&life.state.affect, &life.state.moods);
    let [top, rest] =
        Layout::vertical([Constraint::Length(DIAL.1.min(area.height - 5)), Constraint::Fill(1)]).areas(area);
    let [left, right] = Layout::horizontal([Constraint::Fill(1), Constraint::Length(DIAL.0)]).areas(top);
    let mut figures = Page::new(left);
    let since = points.first().map(|first| format!("ticks {} to {}", first.tick, life.state.tick).dim());
    figures.ends(vec!["Now ".bold(), emotion(affect.emotion, affect.mood)], since.into_iter().collect());
    figures.gap();
    courses(&Vec::from_iter(points.iter().map(|it| it.mood).chain([affect.mood])), &mut figures, "");
    Scroll::default().draw(figures, left, buffer);
    dial(affect.mood, right, buffer);

    page.heading("Mortality emotions");
    let fears = [
        ("Economic anxiety", affect.economic_anxiety, "of running out of money"),
        ("Epistemic vertigo", affect.epistemic_vertigo, "of being wrong"),
        ("Stochastic dread", affect.stochastic_dread, "of dying by chance"),
    ];
    for (name, level, meaning) in fears {
        page.line(
            [
                vec![column(name.into(), 19)],
                bar(level, 12, Color::Red),
                vec![format!(" {level:.2} ").bold(), meaning.dim()],
            ]
            .concat(),
        );
    }
    page.heading("What moved it");
    let moved = points.iter().rev().filter_map(|point| Some((point, life.cited.get(&point.trigger?)?)));
    if moved.clone().next().is_none() {
        page.text("No episode has moved it yet.".dim());
    }
    for (MoodPoint { tick, mood, .. }, card) in moved {
        let lead = [column(format!("tick {tick}").dim(), 12), column(emotion(mood.emotion(0.0), *mood), 20)];
        page.stop(Target::Entry(card.id), |page| {
            page.line([&lead[..], &[card.excerpt.clone().into()]].concat())
        });
    }
    rest
}

pub fn memories(list: &mut List, life: &Life, area: Rect, buffer: &mut Buffer) {
    let Some(listing) = &list.listing else { return };
    let [top, rest] = Layout::vertical([Constraint::Length(2), Constraint::Fill(1)]).areas(area);
    let felt = match listing.ask.filter.feeling {
        Some(Feeling::Flashbulb) => "felt so strongly as never to fade".into(),
        Some(Feeling::Named(emotion)) => format!("felt with {emotion}"),
        _ => "felt in any way".into(),
    };
    let mut title = Page::new(top);
    title.ends(
        vec![format!("{} {felt}", count(listing.rows.len() as u64, "memory", "memories")).bold()],
        vec!["by intensity".dim()],
    );
    Scroll::default().draw(title, top, buffer);
    list.draw(rest, buffer, life.now);
}
