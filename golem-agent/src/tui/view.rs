//! The frame: the screens' names above, the view, and the keys, a prompt or a notice below.

use ratatui::{
    Frame,
    buffer::Buffer,
    layout::{Constraint, Layout, Rect},
    style::{Color, Style, Stylize},
    text::Line,
    widgets::{Clear, Widget},
};

use super::{
    app::{App, Place, SCREENS, View},
    desks::Life,
    parts::{
        figures::{self, ACCENT, dotted, rule, sentence},
        page::{GUTTER, Page, put},
        text::{Spans, ends, tail, width_of, width_of_all, wrap},
    },
    screens::{
        clade, clocks, dreams, entry, feel, grimoire, help, lineage, links, playbook, review, sync,
        testaments,
    },
};

/// Columns and rows.
const LEAST: (u16, u16) = (60, 16);

pub fn draw(app: &mut App, frame: &mut Frame) {
    let (area, buffer) = (frame.area(), frame.buffer_mut());
    app.is_cramped = area.width < LEAST.0 || area.height < LEAST.1;
    if app.is_cramped {
        let plea = wrap(&format!("This needs {}×{} or more. q quits.", LEAST.0, LEAST.1), area.width.into());
        return ratatui::text::Text::from_iter(plea).render(area, buffer);
    }
    let [top, middle, bottom] =
        Layout::vertical([Constraint::Length(1), Constraint::Fill(1), Constraint::Length(1)]).areas(area);
    header(app, top, buffer);
    // The life is lent to the screens beside the rest of the app.
    match app.known.life.take() {
        Some(life) => {
            body(app, &life, middle, buffer);
            app.known.life = Some(life);
        }
        None => put(buffer, middle, middle.y + 1, &"Reading the Grimoire…".dim().into(), false),
    }
    let cursor = footer(app, bottom, buffer);
    if !app.has_colour {
        buffer.set_style(area, Style::new().fg(Color::Reset).bg(Color::Reset));
    }
    if let Some(x) = cursor {
        frame.set_cursor_position((x, bottom.y));
    }
}

fn header(app: &App, area: Rect, buffer: &mut Buffer) {
    let state = app.known.life.as_ref().map(|life| {
        let chain = life.state.chain.as_ref().filter(|_| life.is_running).map(figures::lag);
        [life.name.to_string().bold(), " ".into(), chain.unwrap_or_else(|| clade::liveness(life)), " ".into()]
    });
    let state: Spans = state.into_iter().flatten().collect();
    let whole: usize = SCREENS.iter().map(|(name, _)| name.len() + 2).sum();
    let is_narrow = whole + width_of_all(&state) >= area.width.into();
    let tab = |(name, tabs): (&'static str, &[View])| match (tabs.contains(&app.view), name.split_at(1)) {
        (true, _) => vec![format!(" {name} ").bold().fg(ACCENT).reversed()],
        (false, (key, rest)) => {
            vec![" ".into(), key.bold().underlined(), if is_narrow { "" } else { rest }.into(), " ".into()]
        }
    };
    ends(SCREENS.into_iter().flat_map(tab).collect(), state, area.width.into()).render(area, buffer);
}

/// The last crumbs that fit.
fn breadcrumbs(app: &App, width: usize) -> Spans {
    let names = [app.view.screen().0].into_iter().chain(app.trail.iter().map(|crumb| &*crumb.name));
    let mut names: Vec<_> = names.skip(app.trail.len().saturating_sub(width)).collect();
    while names.len() > 2 && names.iter().map(|name| width_of(name) + 3).sum::<usize>() > width {
        names.splice(..2, ["…"]);
    }
    let last = names.pop().unwrap_or_default().to_owned().bold();
    names.into_iter().map(|name| format!("{name} › ").dim()).chain([last]).collect()
}

fn tabs(view: View) -> Spans {
    let tab = |tab: &View| {
        if *tab == view { format!("[{tab:?}]").bold().fg(ACCENT) } else { format!(" {tab:?} ").into() }
    };
    view.screen().1.iter().filter(|_| view.screen().1.len() > 1).map(tab).collect()
}

fn body(app: &mut App, life: &Life, area: Rect, buffer: &mut Buffer) {
    let [bar, mut area] = Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]).areas(area);
    let (mut page, known) = (Page::new(area), &app.known);
    if let Some(crumb) = app.trail.last_mut() {
        match (&crumb.place, &known.detail) {
            (Place::Entry(id), Some((known, Ok(detail)))) if known == id => {
                crumb.name =
                    format!("{} {}", figures::spaced(detail.card.kind.as_str()), figures::short(*id));
                entry::page(detail, life.now, &mut page);
            }
            (Place::Entry(id), Some((known, Err(error)))) if known == id => page.text(sentence(error)),
            // Its scroll is kept until it is back.
            (Place::Entry(_), _) => return rule(breadcrumbs(app, page.width), vec![], bar, buffer),
            (Place::Node(key), _) => links::node_page(app.map.graph(), key, &mut page),
            (Place::Help, _) => help::page(&mut page),
        }
        crumb.scroll.draw(page, area, buffer);
        return rule(breadcrumbs(app, usize::from(area.width) - 4), vec![], bar, buffer);
    }
    rule(tabs(app.view), vec![format!("tick {}", indicatif::HumanCount(life.state.tick)).dim()], bar, buffer);
    match app.view {
        View::Grimoire => return grimoire::draw(app, life, bar, area, buffer),
        View::Links => return links::draw(app, bar, area, buffer),
        View::Memories => return feel::memories(&mut app.list, life, area, buffer),
        View::Playbook => playbook::page(known.playbook.as_deref(), &mut page),
        View::Timeline => dreams::timeline(life, &mut page),
        View::Hypotheses => dreams::hypotheses(life, &mut page),
        View::Threats => dreams::threats(life, app.threat_order, &mut page),
        View::Mood => area = feel::mood(life, area, buffer, &mut page),
        View::Clocks => area = clocks::draw(life, area, buffer, &mut page),
        View::Lineage => lineage::page(life, known.lineage.as_deref().unwrap_or_default(), &mut page),
        View::Testaments => {
            testaments::page(life, known.lineage.as_deref().unwrap_or_default(), &app.folds, &mut page)
        }
        View::Sync => sync::page(known.status.as_ref(), life.now, &mut page),
        View::Clade => clade::page(life, known.siblings.as_ref(), &mut page),
        View::Review => review::page(life, &mut page),
    }
    app.scroll.draw(page, area, buffer);
}

/// Gives the cursor's column, if a line is being typed.
fn footer(app: &App, area: Rect, buffer: &mut Buffer) -> Option<u16> {
    let width = usize::from(area.width);
    if let Some(notice) = &app.notice {
        let (text, style) = match notice {
            Ok(text) => (text.clone(), Style::new().fg(ACCENT).reversed()),
            Err(error) => (sentence(error), Style::new().red().bold().reversed()),
        };
        let lines = wrap(&text, width - usize::from(2 * GUTTER));
        for (line, y) in lines.into_iter().take(4).rev().zip((0..area.y).rev()) {
            let row = Rect { y, ..area };
            Clear.render(row, buffer);
            buffer.set_style(row, style);
            put(buffer, row, y, &line.into(), false);
        }
    }
    if let Some(prompt) = &app.prompt {
        let label = format!(" {}", prompt.label());
        let text = tail(&prompt.text, width - label.len() - 1);
        let end = label.len() + width_of(&text);
        buffer.set_line(area.x, area.y, &Line::from(vec![label.bold().fg(ACCENT), text.into()]), area.width);
        return u16::try_from(end).ok();
    }
    let mut hints = help::hints(app).to_vec();
    let right = dotted([app.task.clone().map(Stylize::italic), Some("? help ".into())]);
    let room = width - width_of_all(&right).min(width);
    while hints.iter().map(|(key, does)| width_of(key) + does.len() + 3).sum::<usize>() >= room
        && hints.pop().is_some()
    {}
    let hints =
        hints.into_iter().flat_map(|(key, does)| [format!(" {key}").bold(), format!(" {does} ").dim()]);
    ends(hints.collect(), right, width).render(area, buffer);
    None
}
