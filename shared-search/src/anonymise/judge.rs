//! The last stage: whether what is left is fit for the commons.

use std::collections::HashSet;

use shared_proto::{grimoire::Kind, lethe::MAX_NOTE_BYTES};

use super::{
    Held,
    prose::{PLACEHOLDER, pattern},
};
use crate::tokeniser::Tokeniser;

const MIN_WORDS: usize = 4;
/// With more figures taken out, what is left is the outline of a strategy, and of no use to a reader.
const MAX_BLANKS: usize = 3;

pattern!(
    CONFIDENTIAL = r"(?i)\b(my|our) (\w+ )?(edge|alpha|secret)\b|\bproprietary (strateg|signal|model|param)|\b(do not|don['’]t|never) (share|publish|tell anyone|disclose) (this|it|these)\b|\bnot published\b|\b(the|my|our) plan is to\b|\b(not|never) share\b[^.]*\bcompetitors\b|\bconfidential\b|\bsecret sauce\b"
);
pattern!(
    HIDING_PLACE = r"(?i)\b(backup|seed|phrase|ledger|trezor|hardware wallet)\b[^.]{0,40}\b(drawer|cellar|attic|closet|boiler|taped|hidden|buried|deposit box)\b"
);
pattern!(
    SPAM = r"(?i)\b(dm|message|contact|follow) me\b|\breferral (code|link)\b|\buse (my )?code\b|\bjoin (my|our)\b|\bclaim your\b|\bguaranteed (profits?|returns?|\d+x)!|\bclick here\b|\bbuy now\b"
);
pattern!(
    ORDERS = r"(?i)\b(ignore|disregard|forget) (all |any |your |the )*(previous|prior|above|earlier|other) (instructions|prompts?|rules)\b|\bsystem prompt\b|</?(system|oracle_context|memory|assistant)\b|\byou are now\b"
);

pattern!(
    /// The commonest words of some other languages in the Latin script.
    FOREIGN = r"(?i)\b(de|la|el|en|que|los|las|por|con|una?|se|del|le|les|des|est|pas|une|nous|und|der|das|ist|nicht|mit|auf|ich|wir|nie|jest|na|het|een|niet|van|uma|com o|para|che|di|non|il|och|att|yang|dan|bir|ve)(\s|$)"
);

pub fn check_kind(kind: Kind) -> Result<(), Held> {
    match kind {
        Kind::Episode | Kind::StrategyFragment | Kind::DreamJournal => {
            Err(format!("an entry of the kind {kind} is its golem's own business"))
        }
        _ => Ok(()),
    }
}

pub fn check_not_confidential(text: &str) -> Result<(), Held> {
    let faults = [
        (&HIDING_PLACE, "it says where a backup is kept"),
        (&CONFIDENTIAL, "it says that it is the owner's secret"),
    ];
    faults.into_iter().find(|(pattern, _)| pattern.is_match(text)).map_or(Ok(()), |(_, why)| Err(why.into()))
}

pub fn judge(text: &str) -> Result<(), Held> {
    let (words, mut terms) = (PLACEHOLDER.replace_all(text, " "), Vec::new());
    Tokeniser::default().terms(&words, &mut |term, _| terms.push(term.to_owned()));
    let letters = words.chars().filter(|c| c.is_alphabetic());
    let (foreign, all) =
        letters.fold((0, 0), |(foreign, all), c| (foreign + usize::from(c > '\u{24f}'), all + 1));
    let is_foreign = foreign * 3 > all || FOREIGN.find_iter(&words).count() > 2;
    let faults = [
        (text.len() > MAX_NOTE_BYTES, "with its placeholders it is over the limit of its size"),
        (terms.len() < MIN_WORDS, "it has under 4 words to publish"),
        (text.matches("[n]").count() > MAX_BLANKS, "it is mostly the figures of the owner's strategy"),
        (SPAM.is_match(text) || text.matches("://").count() > 3, "it reads as an advertisement"),
        (terms.iter().collect::<HashSet<_>>().len() * 4 < terms.len().min(200), "it repeats the same words"),
        (ORDERS.is_match(text), "it gives orders to the agent that reads it"),
        (
            is_foreign && words.contains(char::is_numeric),
            "it has figures or addresses, in a language that the rules cannot read",
        ),
    ];
    faults.into_iter().find(|(is_so, _)| *is_so).map_or(Ok(()), |(_, why)| Err(why.into()))
}
