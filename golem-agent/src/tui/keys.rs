//! What each key does.

use std::time::Instant;

use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use shared_proto::life::Emotion;

use super::{
    app::{App, Effect, Place, SCREENS, View},
    desks::Review,
    parts::page::{Move, Target},
    prompt::{Prompt, Purpose},
};
use crate::{
    browse::{Feeling, Sort},
    error::Error,
};

fn movement(code: KeyCode) -> Option<Move> {
    Some(match code {
        KeyCode::Up | KeyCode::Char('k') => Move::Up,
        KeyCode::Down | KeyCode::Char('j') => Move::Down,
        KeyCode::PageUp | KeyCode::Char('b') => Move::PageUp,
        KeyCode::PageDown | KeyCode::Char(' ') => Move::PageDown,
        KeyCode::Home => Move::Top,
        KeyCode::End => Move::Bottom,
        _ => return None,
    })
}

/// The one after `this`, or before it, going round.
fn next<T: Copy + PartialEq>(all: &[T], this: T, forwards: bool) -> T {
    let at = all.iter().position(|it| *it == this).unwrap_or_default();
    all[(at + if forwards { 1 } else { all.len() - 1 }) % all.len()]
}

pub fn press(app: &mut App, key: KeyEvent, now: Instant) -> Option<Effect> {
    app.notice = None;
    if key.modifiers == KeyModifiers::ALT || key.modifiers == KeyModifiers::ALT | KeyModifiers::SHIFT {
        match (key.code, app.prompt.is_some()) {
            // A shell's keys for words.
            (KeyCode::Backspace, true) => return in_prompt(app, KeyCode::Char('w'), true, now),
            (KeyCode::Left | KeyCode::Right | KeyCode::Char('b' | 'f' | 'd'), true) => return None,
            // A terminal sends Esc and a quick key after it as that key with Alt.
            _ => {
                press(app, KeyCode::Esc.into(), now);
            }
        }
    }
    let is_control = key.modifiers.contains(KeyModifiers::CONTROL);
    match key.code {
        KeyCode::Char('c') if is_control => return Some(Effect::Quit),
        KeyCode::Char('z') if is_control => return Some(Effect::Suspend),
        KeyCode::Char('l') if is_control => return Some(Effect::Redraw),
        code if app.is_cramped => return (code == KeyCode::Char('q')).then_some(Effect::Quit),
        code if app.prompt.is_some() => return in_prompt(app, code, is_control, now),
        _ if is_control => {}
        KeyCode::Char('q') if app.trail.is_empty() => return Some(Effect::Quit),
        KeyCode::Char('?') if app.place() != Some(&Place::Help) => app.open(Place::Help, "Help".into()),
        KeyCode::Char(letter @ ('A'..='Z' | '1'..='8')) => {
            let named = SCREENS
                .iter()
                .zip('1'..)
                .find(|((name, _), digit)| name.starts_with(letter) || *digit == letter);
            if let Some(((_, tabs), _)) = named {
                app.show(tabs[0]);
            }
        }
        KeyCode::Esc | KeyCode::Backspace | KeyCode::Char('q' | '?') if !app.trail.is_empty() => {
            app.trail.pop();
        }
        code if !app.trail.is_empty() => in_page(app, code),
        code => in_view(app, code),
    }
    None
}

fn in_prompt(app: &mut App, code: KeyCode, is_control: bool, now: Instant) -> Option<Effect> {
    let (is_searching, prompt) = (app.is_searching(), app.prompt.as_mut()?);
    match (code, is_control) {
        (KeyCode::Enter, _) | (KeyCode::Char('j'), true) => return submit(app),
        (KeyCode::Esc, _) => {
            if let Purpose::Search(ask, cursor, node) = app.prompt.take()?.purpose {
                app.search(&ask.query);
                (app.list.ask, app.list.cursor) = (ask, cursor);
                if let Some(key) = &node {
                    app.map.select_by_key(key);
                }
            }
        }
        (KeyCode::Backspace, _) | (KeyCode::Char('h'), true) => prompt.erase_character(),
        (KeyCode::Char('w'), true) => prompt.erase_word(),
        (KeyCode::Char('u'), true) => prompt.text.clear(),
        (KeyCode::Char(c), false) => app.type_text(&c.to_string(), now),
        (KeyCode::Char(_), true) => {}
        (KeyCode::Left | KeyCode::Right, _) => {}
        _ if is_searching => in_view(app, code),
        _ => {}
    }
    if matches!(code, KeyCode::Backspace) || is_control {
        app.note_typing(now);
    }
    None
}

fn submit(app: &mut App) -> Option<Effect> {
    let Prompt { purpose, text } = app.prompt.take()?;
    match (purpose, text.trim()) {
        (Purpose::Search(..), _) => app.search(&text),
        (Purpose::Command, "") => {}
        (Purpose::Command, "q" | "quit") => return Some(Effect::Quit),
        (Purpose::Command, "help") => app.open(Place::Help, "Help".into()),
        (Purpose::Command, command) => match app.list.ask.filter.obey(command) {
            Ok(())
                if app.view == View::Links
                    && !std::mem::take(&mut app.list.ask.filter.categories).is_empty() =>
            {
                app.notice = Some(Err(Error::invalid(
                    "the graph has only causal links, so :type is for the Grimoire",
                )));
            }
            Ok(()) => app.list.rewind(),
            Err(error) => app.notice = Some(Err(error)),
        },
        (purpose @ Purpose::Review { accept: false, .. }, "") => {
            (app.prompt, app.notice) =
                (Some(Prompt::new(purpose)), Some(Err(Error::invalid("a refusal needs a reason"))));
        }
        (Purpose::Review { patch, accept }, reason) => {
            let reason = if reason.is_empty() { "the owner accepts it" } else { reason }.into();
            return Some(Effect::Review(Review { patch, accept, reason }));
        }
    }
    None
}

fn in_view(app: &mut App, code: KeyCode) {
    let (view, tabs) = (app.view, app.view.screen().1);
    let sideways = match code {
        KeyCode::Tab | KeyCode::Right | KeyCode::Char('l') => Some(true),
        KeyCode::BackTab | KeyCode::Left | KeyCode::Char('h') => Some(false),
        _ => None,
    };
    match (view, code, sideways) {
        (View::Grimoire | View::Links, KeyCode::Char('/'), _) => {
            let node = app.map.node().map(|node| node.key.clone());
            app.prompt = Some(Prompt::new(Purpose::Search(app.list.ask.clone(), app.list.cursor, node)));
            app.search("");
            app.list.rewind();
        }
        (View::Grimoire | View::Links, KeyCode::Char(':'), _) => {
            app.prompt = Some(Prompt::new(Purpose::Command))
        }
        (View::Grimoire | View::Links, KeyCode::Esc, _) if !app.list.ask.query.is_empty() => {
            app.search("");
            app.list.rewind();
        }
        (View::Links, ..) => in_graph(app, code),
        (View::Grimoire, _, Some(forwards)) => {
            app.list.ask.filter.cycle(forwards);
            app.list.rewind();
        }
        (_, _, Some(forwards)) => app.show(next(tabs, view, forwards)),
        (View::Grimoire | View::Memories, ..) => in_list(app, code),
        (View::Threats, KeyCode::Char('s'), _) => app.threat_order = app.threat_order.next(),
        _ => in_page(app, code),
    }
}

fn in_list(app: &mut App, code: KeyCode) {
    let ask = &mut app.list.ask;
    match (app.view, code) {
        (_, KeyCode::Enter) => return app.open_selected(),
        (View::Grimoire, KeyCode::Char(letter @ ('c' | 'r' | 'p' | 'a' | 's'))) => {
            let sort = match letter {
                'c' => Sort::Confidence,
                'r' => Sort::Recency,
                'p' => Sort::Pnl,
                'a' => Sort::Activations,
                _ => Sort::Score,
            };
            ask.sort = if ask.sort == sort { Sort::Score } else { sort };
        }
        (View::Memories, KeyCode::Char('e')) => {
            let all = [Feeling::Felt, Feeling::Flashbulb]
                .into_iter()
                .chain(Emotion::ALL.iter().map(|it| Feeling::Named(*it)));
            ask.filter.feeling =
                Some(next(&Vec::from_iter(all), ask.filter.feeling.unwrap_or(Feeling::Felt), true));
        }
        _ => {
            if let Some(step) = movement(code) {
                app.list.go(step);
            }
            return;
        }
    }
    app.list.rewind();
}

fn in_graph(app: &mut App, code: KeyCode) {
    let map = &mut app.map;
    match code {
        KeyCode::Left => map.pan(-1.0, 0.0),
        KeyCode::Right => map.pan(1.0, 0.0),
        KeyCode::Up => map.pan(0.0, -1.0),
        KeyCode::Down => map.pan(0.0, 1.0),
        KeyCode::Char('+' | '=') => map.zoom(true),
        KeyCode::Char('-' | '_') => map.zoom(false),
        KeyCode::Char('0') | KeyCode::Home => map.fit(),
        KeyCode::Char('j') | KeyCode::Tab => map.next_node(true),
        KeyCode::Char('k') | KeyCode::BackTab => map.next_node(false),
        KeyCode::Char('l') => map.next_edge(true),
        KeyCode::Char('h') => map.next_edge(false),
        KeyCode::Char('g') => map.cross(),
        KeyCode::Esc => map.leave_edge(),
        KeyCode::Enter => match (
            map.edge().map(|edge| edge.card.id),
            map.node().map(|it| (it.key.clone(), it.label.clone())),
        ) {
            (Some(link), _) => app.open_entry(link),
            (None, Some((key, label))) => app.open(Place::Node(key), label),
            (None, None) => {}
        },
        _ => {}
    }
}

fn in_page(app: &mut App, code: KeyCode) {
    let scroll = app.trail.last_mut().map_or(&mut app.scroll, |crumb| &mut crumb.scroll);
    match (code, scroll.target()) {
        (KeyCode::Enter | KeyCode::Char('g'), Some(Target::Entry(id))) => app.open_entry(id),
        (KeyCode::Char('g'), _) => scroll.go_to_link(),
        (KeyCode::Enter, Some(Target::Fold(testament, section))) => {
            if !app.folds.remove(&(testament, section)) {
                app.folds.insert((testament, section));
            }
        }
        (KeyCode::Char(letter @ ('a' | 'x')), Some(Target::Patch(patch))) => {
            app.prompt = Some(Prompt::new(Purpose::Review { patch, accept: letter == 'a' }));
        }
        _ => {
            if let Some(step) = movement(code) {
                scroll.go(step);
            }
        }
    }
}
