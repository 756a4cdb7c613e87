//! A line that is being typed.

use unicode_segmentation::UnicodeSegmentation;

use super::parts::list::Cursor;
use crate::browse::{Ask, MAX_QUERY_CHARS};

pub enum Purpose {
    /// With what Esc goes back to: the list, its cursor, and the key of the graph's node.
    Search(Ask, Cursor, Option<String>),
    Command,
    /// The reason for accepting a patch, or for refusing it.
    Review {
        patch: u64,
        accept: bool,
    },
}

pub struct Prompt {
    pub purpose: Purpose,
    pub text: String,
}

impl Prompt {
    pub fn new(purpose: Purpose) -> Self {
        Self { purpose, text: String::new() }
    }

    pub fn label(&self) -> String {
        match self.purpose {
            Purpose::Search(..) => "/".into(),
            Purpose::Command => ":".into(),
            Purpose::Review { patch, accept: true } => format!("Accept patch {patch}. Reason, if any: "),
            Purpose::Review { patch, accept: false } => format!("Refuse patch {patch}. Reason: "),
        }
    }

    /// `false` if not all of it fits. A line end that is pasted is a space, not Enter.
    pub fn add(&mut self, text: &str) -> bool {
        let mut chars = text.trim_matches(['\r', '\n']).chars().map(|c| if c.is_control() { ' ' } else { c });
        let room = MAX_QUERY_CHARS - self.text.chars().count();
        self.text.extend(chars.by_ref().take(room));
        chars.next().is_none()
    }

    pub fn erase_character(&mut self) {
        self.text.truncate(self.text.grapheme_indices(true).next_back().map_or(0, |(at, _)| at));
    }

    pub fn erase_word(&mut self) {
        self.text.truncate(self.text.trim_end().trim_end_matches(|c: char| !c.is_whitespace()).len());
    }
}
