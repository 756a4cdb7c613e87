//! The Curator's rules in `PLAYBOOK.md`. Each of its lines ends in a digest of its text, and it touches no other line:
//! one that the owner changes is the owner's from then on.

use std::io::Write;

use shared_proto::{
    grimoire::{Kind, Status},
    life::Happening,
    limits::MAX_TEXT_BYTES,
};

use super::Bench;
use crate::{
    error::{AtPath, Error, Result},
    grimoire::markdown::{mark, rule_on},
    home::{files::Draft, text},
    life::{excerpt, lineage, state::Turn},
};

const HEADING: &str = "Learned by the golem";

/// The text with these rules and no others of the Curator's, and how many were added and removed.
fn with_rules(text: &str, rules: &[String]) -> (String, u64, u64) {
    let end = ["\r\n", "\n", "\r"].into_iter().find(|end| text.contains(end)).unwrap_or("\n");
    let mut lines: Vec<String> =
        text.split_inclusive(if end == "\r" { '\r' } else { '\n' }).map(String::from).collect();
    let before = lines.len();
    lines.retain(|line| rule_on(line).is_none_or(|rule| rules.iter().any(|wanted| wanted == rule)));
    let removed = (before - lines.len()) as u64;
    let new: Vec<_> = rules
        .iter()
        .filter(|rule| !text.contains(&mark(rule)))
        .map(|rule| format!("- {rule} {}{end}", mark(rule)))
        .collect();
    let added = new.len() as u64;
    if added > 0 {
        let is_heading =
            |line: &String| line.starts_with('#') && line.trim_start_matches('#').trim() == HEADING;
        let last = lines
            .iter()
            .rposition(|line| rule_on(line).is_some())
            .or_else(|| lines.iter().position(is_heading));
        let place = last.map_or(lines.len(), |last| last + 1);
        let gap =
            if lines[..place].last().is_some_and(|line| !line.ends_with(['\r', '\n'])) { end } else { "" };
        let lead = match last {
            Some(last) if is_heading(&lines[last]) => format!("{gap}{end}"),
            Some(_) => gap.into(),
            None if lines.is_empty() => format!("## {HEADING}{end}{end}"),
            None => format!("{gap}{end}## {HEADING}{end}{end}"),
        };
        lines.splice(place..place, [lead].into_iter().chain(new));
    }
    (lines.concat(), added, removed)
}

/// On one line, with nothing that a viewer would take for a tag or obey.
fn plain(text: &str) -> String {
    let line = shared_proto::printable(&excerpt(text, 400));
    let is_tag =
        |at: usize| line[at + 1..].starts_with(|c: char| c.is_ascii_alphabetic() || "!/?".contains(c));
    line.char_indices()
        .map(|(at, c)| if c == '<' && is_tag(at) { "&lt;".into() } else { c.to_string() })
        .collect()
}

/// In the encoding that the file had.
fn encoded(text: &str, was: &[u8]) -> Vec<u8> {
    let units = || "\u{feff}".encode_utf16().chain(text.encode_utf16());
    match was {
        [0xff, 0xfe, ..] => units().flat_map(u16::to_le_bytes).collect(),
        [0xfe, 0xff, ..] => units().flat_map(u16::to_be_bytes).collect(),
        [0xef, 0xbb, 0xbf, ..] => format!("\u{feff}{text}").into(),
        _ => text.into(),
    }
}

pub fn update(turn: &mut Turn, bench: &Bench) -> Result<()> {
    let active = bench.0.iter().filter(|finding| finding.is(Kind::Heuristic, Status::Active));
    let mut rules: Vec<_> = active.map(|finding| plain(&finding.knowledge.content)).collect();
    rules.dedup();
    let (grimoire, path) = (turn.body.grimoire, turn.body.config.home.playbook());
    // It may be a link.
    let path = path.canonicalize().unwrap_or(path);
    let read = || path.exists().then(|| text::read(&path, MAX_TEXT_BYTES)).transpose();
    let before = match read() {
        Err(_) if rules.is_empty() => return Ok(()),
        before => before?,
    };
    let (text, added, removed) = with_rules(before.as_deref().unwrap_or_default(), &rules);
    if added + removed == 0 {
        return Ok(());
    } else if text.len() > MAX_TEXT_BYTES {
        return Err(Error::invalid(format!(
            "with its new rules it would be over the limit of {MAX_TEXT_BYTES} bytes"
        )));
    }
    let (draft, mut was) = (Draft::new(&path)?, Vec::new());
    if let Some(before) = &before {
        // The owner's last edit is a version of its own, unless this is the file as the Curator left it.
        grimoire.save_playbook(before.clone(), None)?;
        was = std::fs::read(&path).at(&path)?;
        draft.file().set_permissions(path.metadata().at(&path)?.permissions()).at(&path)?;
    }
    draft.file().write_all(&encoded(&text, &was)).and_then(|()| draft.file().sync_all()).at(&path)?;
    let _versioning = turn.body.config.home.playbook_turn()?;
    // If the owner has saved it meanwhile, the next cycle starts from that.
    if read()? != before {
        return Ok(());
    }
    draft.replace()?;
    grimoire.save_playbook(text, Some(turn.life.now.tick))?;
    turn.life.work.has_news = true;
    turn.tell(Happening::Playbook { added, removed });
    lineage::refresh(turn)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rules(texts: &[&str]) -> Vec<String> {
        texts.iter().map(|text| text.to_string()).collect()
    }

    #[test]
    fn only_lines_that_are_as_the_curator_wrote_them_are_touched() {
        let (first, ..) = with_rules("# Mine\r\nHold.", &rules(&["One.", "Two."]));
        assert!(
            first.starts_with("# Mine\r\nHold.\r\n\r\n## Learned by the golem\r\n\r\n- One. <!--"),
            "{first}"
        );
        let edited = first.replace("- One.", "- One, but not at night.") + "- Also mine.";
        assert_eq!(with_rules(&edited, &rules(&["One.", "Two."])), (edited.clone(), 0, 0));

        let (last, added, removed) = with_rules(&edited, &rules(&["Three."]));
        assert_eq!((added, removed), (1, 1));
        assert!(
            ["Hold.", "but not at night", "Also mine.", "Three."].iter().all(|kept| last.contains(kept))
                && !last.contains("Two.")
        );
        assert_eq!(last.matches(HEADING).count(), 1);
    }
}
