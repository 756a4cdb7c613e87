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

    /// Makes `text` the newest version, unless it is already.
    pub fn save_playbook(&self, text: String) -> Result<()> {
        self.write(|writer| {
            self.check_present()?;
            if newest(&writer.tx)?.is_some_and(|newest| newest.text == text) {
                return Ok(());
            }
            let stamp = writer.next_stamp();
            writer.merge(Record::Playbook(PlaybookVersion {
                stamp,
                golem: self.keeper.golem,
                tick: None,
                text,
            }))
        })
    }
}

/// A heuristic for each paragraph and list item, after its heading, which may be "Never". For when nothing
/// else is left.
pub(super) fn heuristics(markdown: &str) -> Vec<Knowledge> {
    let (mut rules, mut heading, mut in_rule) = (Vec::<Knowledge>::new(), None, false);
    for line in markdown.lines().map(str::trim) {
        let unnumbered = line.trim_start_matches(|c: char| c.is_ascii_digit());
        let markers: &[&str] =
            if unnumbered.len() < line.len() { &[". ", ") "] } else { &["- ", "* ", "+ "] };
        let item = markers.iter().find_map(|marker| unnumbered.strip_prefix(marker));
        if let Some(title) = line.trim_start_matches('#').strip_prefix(' ').filter(|_| line.starts_with('#'))
        {
            (heading, in_rule) = (Some(title.trim().trim_end_matches(':')), false);
        } else if !line.chars().any(char::is_alphanumeric) {
            in_rule = false;
        } else if let Some(rule) = rules.last_mut().filter(|_| in_rule && item.is_none()) {
            rule.content.extend([" ", line]);
        } else {
            let text = item.unwrap_or(line).trim();
            let mut rule =
                Knowledge::new(heading.map_or(text.into(), |heading| format!("{heading}: {text}")));
            (rule.kind, in_rule) = (Kind::Heuristic, true);
            rules.push(rule);
        }
    }
    rules.retain(|rule| rule.validate().is_ok());
    rules
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_item_and_paragraph_is_a_rule() {
        let rules = heuristics(
            "Be patient.\n\n## Exits\n- Exit LP when\n  the range is left\n2. Never chase\n---\n3 days is long",
        );
        let contents: Vec<_> = rules.iter().map(|rule| rule.content.as_str()).collect();
        let exits = ["Exits: Exit LP when the range is left", "Exits: Never chase", "Exits: 3 days is long"];
        assert_eq!((contents[0], &contents[1..]), ("Be patient.", &exits[..]));
    }
}
