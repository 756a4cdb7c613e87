//! Versions of `PLAYBOOK.md`, the golem's strategy in its owner's words.

use rusqlite::{Connection, OptionalExtension};
use shared_proto::grimoire::{Kind, Knowledge, PlaybookVersion, Record};

use super::{Grimoire, history::facts};
use crate::error::Result;

pub(super) fn newest(db: &Connection) -> Result<Option<PlaybookVersion>> {
    let select = "SELECT record FROM facts WHERE type = 'playbook' ORDER BY key DESC LIMIT 1";
    let line: Option<String> = db.query_row(select, [], |row| row.get(0)).optional()?;
    Ok(line.map(|line| serde_json::from_str(&line)).transpose()?)
}

impl Grimoire {
    /// Oldest first.
    pub fn playbooks(&self) -> Result<Vec<PlaybookVersion>> {
        facts(&self.db, "playbook", None)
    }

    pub fn newest_playbook(&self) -> Result<Option<PlaybookVersion>> {
        newest(&self.db)
    }

    /// Makes `text` the newest version, unless it is already. The Curator's have a `tick`.
    pub fn save_playbook(&self, text: String, tick: Option<u64>) -> Result<()> {
        self.write(|writer| {
            self.check_present()?;
            if newest(&writer.tx)?.is_some_and(|newest| newest.text == text) {
                return Ok(());
            }
            let stamp = writer.next_stamp();
            writer.merge(Record::Playbook(PlaybookVersion { stamp, golem: self.keeper.golem, tick, text }))
        })
    }
}

/// Each paragraph and list item, with its heading.
pub fn items(markdown: &str) -> Vec<(Option<&str>, String)> {
    let (mut items, mut heading, mut in_item) = (Vec::<(_, String)>::new(), None, false);
    for line in markdown.lines().map(str::trim) {
        let line = line
            .split_once("<!--")
            .filter(|_| line.ends_with("-->"))
            .map_or(line, |(text, _)| text.trim_end());
        let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
        let markers: &[&str] =
            if unnumbered.len() < line.len() { &[". ", ") "] } else { &["- ", "* ", "+ "] };
        let item = markers.iter().find_map(|marker| unnumbered.strip_prefix(marker));
        if let Some(title) = line.trim_start_matches('#').strip_prefix(' ').filter(|_| line.starts_with('#'))
        {
            (heading, in_item) = (Some(title.trim().trim_end_matches(':')), false);
        } else if !line.chars().any(char::is_alphanumeric) {
            in_item = false;
        } else if let Some((_, text)) = items.last_mut().filter(|_| in_item && item.is_none()) {
            text.extend([" ", line]);
        } else {
            items.push((heading, item.unwrap_or(line).trim().into()));
            in_item = true;
        }
    }
    items
}

/// A heuristic for each item, after its heading, which may be "Never". For when nothing else is left.
pub(super) fn heuristics(markdown: &str) -> Vec<Knowledge> {
    let rule = |(heading, text): (Option<&str>, String)| {
        let mut rule = Knowledge::new(heading.map(|heading| format!("{heading}: {text}")).unwrap_or(text));
        rule.kind = Kind::Heuristic;
        rule
    };
    items(markdown).into_iter().map(rule).filter(|rule| rule.validate().is_ok()).collect()
}
