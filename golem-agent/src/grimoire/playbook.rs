//! Versions of `PLAYBOOK.md`, the golem's strategy in its owner's words.

use rusqlite::Connection;
use shared_proto::grimoire::{Kind, Knowledge, PlaybookVersion, Record};

use super::{Grimoire, history::facts, markdown};
use crate::{error::Result, home::sqlite};

pub(super) fn newest(db: &Connection) -> Result<Option<PlaybookVersion>> {
    sqlite::json(db, "SELECT record FROM facts WHERE type = 'playbook' ORDER BY key DESC LIMIT 1", [])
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

/// A heuristic for each item, after its heading, which may be "Never". For when nothing else is left.
pub(super) fn heuristics(text: &str) -> Vec<Knowledge> {
    let rule = |content: String, local| {
        let mut rule = Knowledge::new(content);
        (rule.kind, rule.local) = (Kind::Heuristic, local);
        rule
    };
    let owners = markdown::owners_part(text);
    let owners = markdown::items(&owners).into_iter().map(|(heading, text)| {
        rule(heading.map(|heading| format!("{heading}: {text}")).unwrap_or(text), false)
    });
    // Nothing says which of the Curator's were local.
    let curators = text.lines().filter_map(markdown::rule_on).map(|text| rule(text.into(), true));
    owners.chain(curators).filter(|rule| rule.validate().is_ok()).collect()
}
