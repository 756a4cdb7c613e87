//! What a note must lose before it enters Lethe, in four stages: identity, strategy, position sizes, and a last
//! judgement. The golem applies them, and the server refuses what they would still change.
//!
//! The rules know English, and err toward taking out too much.

mod addresses;
mod figures;
mod identity;
mod judge;
mod names;
mod prose;
mod secrets;
mod voice;

pub use judge::check_kind;
pub use secrets::has_seed_phrase;
use shared_proto::{ids::Address, lethe::MAX_NOTE_BYTES};

/// What gives one owner away.
#[derive(Debug, Clone, Default)]
pub struct Known {
    /// In lower case, without 0x.
    addresses: Vec<String>,
    names: Vec<String>,
}

impl Known {
    /// A name may be any private word or phrase, or an address.
    pub fn new(
        addresses: impl IntoIterator<Item = Address>,
        names: impl IntoIterator<Item = String>,
    ) -> Self {
        let (mut addresses, mut words): (Vec<_>, _) = (addresses.into_iter().collect(), Vec::new());
        for name in names {
            match name.parse() {
                Ok(address) => addresses.push(address),
                Err(_) => words.push(name.trim().to_owned()),
            }
        }
        // People are called by a part of their name too.
        let parts =
            words.iter().flat_map(|name| name.split_whitespace()).filter(|part| part.chars().count() > 2);
        let parts: Vec<_> =
            parts.filter(|part| part.starts_with(char::is_uppercase)).map(String::from).collect();
        words.extend(parts);
        words.retain(|name| !name.is_empty());
        words.sort_by_key(|name| std::cmp::Reverse(name.len()));
        Self {
            addresses: addresses.iter().map(|address| address.to_string()[2..].into()).collect(),
            names: words,
        }
    }
}

/// Whether the text has one of the names or addresses.
pub fn mentions(text: &str, known: &Known) -> bool {
    let lower = text.to_ascii_lowercase();
    !names::known(text, known).is_empty() || known.addresses.iter().any(|address| lower.contains(address))
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Anonymised {
    pub text: String,
    /// What was taken out, such as "a wallet's address". It never quotes the text.
    pub removed: Vec<&'static str>,
}

/// Why a note cannot be published at all. It never quotes the text.
pub type Held = String;

impl Anonymised {
    fn begin(text: &str) -> Result<Self, Held> {
        if text.len() > MAX_NOTE_BYTES {
            return Err(format!("it has {} bytes, over the limit of {MAX_NOTE_BYTES}", text.len()));
        }
        Ok(Self { text: text.trim().replace("\r\n", "\n"), removed: Vec::new() })
    }

    fn apply(&mut self, mut edits: Vec<prose::Edit>) {
        edits.sort_by_key(|edit| (edit.at.start, std::cmp::Reverse(edit.at.end)));
        let (mut text, mut done) = (String::new(), 0);
        for prose::Edit { at, with, what } in edits {
            if at.start >= done {
                text.extend([&self.text[done..at.start], &with]);
                done = at.end;
                self.removed.extend((!self.removed.contains(&what)).then_some(what));
            }
        }
        self.text = text + &self.text[done..];
    }
}

/// What [`check`] lets through.
pub fn anonymise(text: &str, known: &Known) -> Result<Anonymised, Held> {
    let note = generalise(text, known)?;
    judge::judge(&note.text).map(|()| note)
}

/// Enough for a question, which need not be fit to publish.
pub fn generalise(text: &str, known: &Known) -> Result<Anonymised, Held> {
    let mut note = Anonymised::begin(text)?;
    // Taking out a name can show that its sentence is about the owner.
    for _ in 0..4 {
        let before = note.text.clone();
        identity::remove(&mut note, known)?;
        note.apply(figures::strategy(&note.text));
        note.apply(figures::sizes(&note.text));
        if note.text == before {
            return judge::check_not_confidential(&note.text).map(|()| note);
        }
    }
    Err("the rules cannot settle on what to take out".into())
}

fn untouched(Anonymised { removed, .. }: Anonymised) -> Result<(), Held> {
    if removed.is_empty() { Ok(()) } else { Err(format!("it has {}", removed.join(", and "))) }
}

/// Refuses a note that the rules would change or hold back.
pub fn check(text: &str, known: &Known) -> Result<(), Held> {
    untouched(anonymise(text, known)?)
}

/// The same, for the first stage alone.
pub fn check_identity(text: &str, known: &Known) -> Result<(), Held> {
    let mut note = Anonymised::begin(text)?;
    identity::remove(&mut note, known)?;
    untouched(note)
}

#[cfg(test)]
mod tests;
