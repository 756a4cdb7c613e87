//! The desk that embeds queries. It may spend an hour on a Grimoire that was never embedded, so words do not wait for it.

use std::collections::VecDeque;

use super::Wants;
use crate::{
    browse::{Cosines, is_short},
    error::Result,
    facade::Golem,
    grimoire::{Bookmark, Embedding},
};

/// While a query is typed, its embedding serves until so many characters have been added.
const REUSE_CHARS: usize = 3;
const KEPT: usize = 64;

fn serves(embedded: &str, query: &str) -> bool {
    !is_short(query)
        && query.trim().strip_prefix(embedded).is_some_and(|added| added.chars().count() < REUSE_CHARS)
}

pub struct Meaning {
    embedded: String,
    cosines: Cosines,
}

impl Meaning {
    pub fn cosines_for(&self, query: &str) -> Option<&Cosines> {
        serves(&self.embedded, query).then_some(&self.cosines)
    }
}

/// The latest queries, each with what it was embedded as.
struct Memo<T>(VecDeque<(String, T)>);

impl<T> Memo<T> {
    fn get(
        &mut self,
        query: &str,
        is_typing: bool,
        embed: impl FnOnce() -> Result<T>,
    ) -> Result<&(String, T)> {
        let fits = |embedded: &str| embedded == query || (is_typing && serves(embedded, query));
        let fitting = self.0.iter().enumerate().filter(|(_, (embedded, _))| fits(embedded));
        if let Some((at, _)) = fitting.max_by_key(|(_, (embedded, _))| embedded.len()) {
            return Ok(&self.0[at]);
        }
        self.0.truncate(KEPT - 1);
        self.0.push_front((query.into(), embed()?));
        Ok(&self.0[0])
    }
}

pub struct Interpreter {
    golem: Golem,
    memo: Memo<Option<Embedding>>,
    /// The last that was tried, well or not.
    tried: Option<(String, bool, Bookmark)>,
    sent: Option<(String, Bookmark)>,
}

impl Interpreter {
    pub fn new(golem: Golem) -> Self {
        Self { golem, memo: Memo(VecDeque::new()), tried: None, sent: None }
    }

    /// `None` if there is nothing new to say.
    pub fn attend(&mut self, wants: &Wants) -> Result<Option<Meaning>> {
        let query = wants.list.as_ref().map(|ask| ask.query.trim());
        let Some(query) = query.filter(|query| !is_short(query)) else { return Ok(None) };
        let bookmark = self.golem.bookmark()?;
        let asked = Some((query.to_owned(), wants.is_typing, bookmark));
        if std::mem::replace(&mut self.tried, asked.clone()) == asked {
            return Ok(None);
        }
        let (embedded, embedding) =
            self.memo.get(query, wants.is_typing, || self.golem.embed_query(query))?;
        let sending = Some((embedded.clone(), bookmark));
        let Some(embedding) = embedding.as_ref().filter(|_| self.sent != sending) else { return Ok(None) };
        let cosines = self.golem.cosines(embedding)?.into_iter().collect();
        self.sent = sending;
        Ok(Some(Meaning { embedded: embedded.clone(), cosines }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn eight_keys_and_enter_take_three_embeddings_and_erasing_takes_none() {
        let (mut memo, mut embedded) = (Memo(VecDeque::new()), Vec::new());
        let typed = (3..=8).chain((3..=8).rev()).map(|length| (&"slippage"[..length], true));
        for (query, is_typing) in typed.chain([("slippage", false)]) {
            let embed = || {
                embedded.push(query);
                Ok(())
            };
            assert!(serves(&memo.get(query, is_typing, embed).unwrap().0, query));
        }
        assert_eq!(embedded, ["sli", "slippa", "slippage"]);
    }
}
