//! Keys, passwords and seed phrases. A note that may hold one is held back whole.

use std::{collections::HashSet, sync::LazyLock};

use bip39::Language;

use super::prose::{self, pattern};
use crate::tokeniser::fold;

/// The shortest seed phrase, in words.
const SEED_WORDS: usize = 12;
/// What is taken for a part of one, in a note that speaks of them.
const PARTIAL_SEED_WORDS: usize = 6;

const SECRET: &str = concat!(
    r"(private[ _-]?key|priv[ _-]?key|\bpk\b|secret[ _-]?key|sign(er|ing)[ _-]?key|session[ _-]?(key|cookie)|api[ _-]?(key|secret|token)|(access|auth|bot|session|refresh|bearer)[ _-]?(token|key|code)|",
    r"seed[ _-]?(phrase|words)|mnemonic|(recovery|backup|2fa|otp|unlock|door)[ _-]?(codes?|phrase|words|key|seed)|pass[ _-]?(word|phrase|wd|code)|\bpw\b|\bpwd\b|\bpin\b|\btotp\b|",
    r"(client|webhook|shared|jwt|hmac|2fa)[ _-]?secret|\bsalt\b|(25th|twenty-fifth|13th|extra|duress|code|safe) word|credentials?|\bcreds\b|\blogin\b|keystore)"
);

pattern!(NAMED = "(?i)", SECRET);
pattern!(
    GIVEN = "(?i)",
    SECRET,
    r"[\x22']?( [\w'’.-]+){0,5}? ?(\bis\b|\bwas\b|\b(set|changed|reset|rotated) to\b|[:=(]|->) ?(now |still |just )?(?<value>\S+)"
);
pattern!(
    /// What follows "the password is" in a note that does not give it.
    NO_VALUE = r"(?i)^(a|an|the|not|no|never|always|only|as|in|on|at|all|one|what|how|too|enough|worth|like|also|often|usually|\w+(ed|ing|ly)|stolen|lost|gone|weak|public|private|secret|safe|free|optional|kept|sent|held|shown|known|bad|still)[.,;]?$"
);
pattern!(
    /// In a sentence that names a secret: something that could be one.
    VALUE = r"[A-Za-z]{3,}[-_!@#$%&*.]?\d{2,}|\d[A-Za-z]{3,}\d|[a-z]\d[a-z]{2}|\b\d{4,8}\b[^,.\d]|[\x22`“][^\x22`”]{4,}[\x22`”]|\s'[^']{4,}'|\w+-\w+-\w+|[0-9a-fA-F]{32}"
);
pattern!(
    PLAIN = r"(?i)://[^/\s:]+:[^/\s@]+@|\bbearer [\w.=-]{8}|begin [a-z ]*private key|\bstyx1[a-z0-9 -]{40}|\b[xyz]prv\w|\beyJ[\w-]{8}|",
    r"(secret|token|key|pass|auth)[\x22']? ?= ?[\x22']?[!-~]{8}|(secret|_token|_key)[\x22']? ?: ?[\x22']?[!-~]{8}|\b(unlocks?|unlocked|decrypts?|decrypted|logs? ?in|logged in|signs? in) (it )?(with|using)\b|\b(type|enter|say) \S+ (when|to|at|if)\b[^.]*\b(unlock|prompt|log ?in|signer)"
);
pattern!(SEED = r"(?i)\b(seed|mnemonic|phrase|words)\b|([a-z]{3,8}, ){5}");
pattern!(
    /// A line's end as a pasted log has it.
    ESCAPE = r"\\[nrt]"
);
pattern!(JOINT = r"\\[nrt]|(?<lower>[a-z]{3})(?<upper>[A-Z])");
pattern!(TOKEN = r"[\w+=-]{14,}");
pattern!(HEX = r"^(0[xX])?[0-9a-fA-F]{40,}$|0[xX][0-9a-fA-F]{40}");
pattern!(KEY_IN_HEX = r"(?i)(key|secret|signer|seed|priv)[^.]{0,60}[0-9a-f]{48}");

/// The words of BIP-39's lists in other languages, without their accents.
static OTHER_LISTS: LazyLock<HashSet<String>> = LazyLock::new(|| {
    let others = Language::ALL.iter().filter(|language| **language != Language::English);
    others.flat_map(|language| language.word_list()).map(|word| fold(word)).collect()
});

/// The lengths of the runs of words that are on a list, the longest first. There are at least two.
fn runs(text: &str, is_listed: impl Fn(&str) -> bool) -> Vec<usize> {
    let words: Vec<_> = text.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).collect();
    let mut runs: Vec<_> = words.split(|word| !is_listed(word)).map(<[_]>::len).chain([0]).collect();
    runs.sort_unstable_by(|a, b| b.cmp(a));
    runs
}

pub fn is_seed_word(word: &str) -> bool {
    Language::English.word_list().binary_search(&word).is_ok()
}

pub fn has_seed_phrase(text: &str) -> bool {
    runs(&text.to_lowercase(), is_seed_word)[0] >= SEED_WORDS
}

/// One in part, in two halves, with a typo, run together, cut to its first four letters, or in another language.
fn may_have_seed_phrase(text: &str) -> bool {
    let text = fold(&JOINT.replace_all(text, "$lower $upper"));
    let english = runs(&text, is_seed_word);
    english[0] + english[1] >= SEED_WORDS - 1
        || (english[0] >= PARTIAL_SEED_WORDS && SEED.is_match(&text))
        || runs(&text, |word| {
            is_seed_word(word) || (word.len() == 4 && !Language::English.words_by_prefix(word).is_empty())
        })[0]
            >= SEED_WORDS
        || runs(&text, |word| OTHER_LISTS.contains(word))[0] >= SEED_WORDS
}

/// A key or a recovery code that is written in groups.
fn has_groups(text: &str) -> bool {
    let text = ESCAPE.replace_all(text, " ");
    let groups: Vec<_> =
        text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|group| !group.is_empty()).collect();
    let is_mixed = |group: &str| {
        group.contains(|c: char| c.is_ascii_digit()) && group.contains(|c: char| c.is_ascii_alphabetic())
    };
    let is_hex = |group: &&str| {
        group.len() < 40 && group.trim_start_matches("0x").chars().all(|c| c.is_ascii_hexdigit())
    };
    let is_even = |run: &[&str]| {
        run[0].len() >= 4
            && run.concat().len() >= 32
            && run.iter().filter(|group| is_mixed(group)).count() * 2 > run.len()
    };
    groups
        .split(|group| !is_hex(group))
        .any(|run| run.concat().len() >= 48 && run.iter().filter(|group| is_mixed(group)).count() > 1)
        || groups
            .chunk_by(|a, b| a.len() == b.len())
            .any(|run| run.len() >= 4 && run[0].len() < 40 && is_even(run))
}

/// Letters and digits that take turns more often than in any name.
fn looks_random(token: &str) -> bool {
    let classes: Vec<_> =
        token.chars().filter(char::is_ascii_alphanumeric).map(|c| c.is_ascii_digit()).collect();
    classes.windows(2).filter(|pair| pair[0] != pair[1]).count() >= 5 && !HEX.is_match(token)
}

pub fn has_secret(text: &str) -> bool {
    let gives_one = |sentence: &prose::Sentence| {
        let after =
            NAMED.find(sentence.text).map(|named| prose::first_words(&sentence.text[named.end()..], 9));
        after.is_some_and(|after| VALUE.is_match(after))
            || GIVEN.captures_iter(sentence.text).any(|given| !NO_VALUE.is_match(&given["value"]))
    };
    may_have_seed_phrase(text)
        || has_groups(text)
        || PLAIN.is_match(text)
        || KEY_IN_HEX.is_match(text)
        || TOKEN
            .find_iter(text)
            .flat_map(|token| token.as_str().split('='))
            .any(|token| token.len() >= 14 && looks_random(token))
        || prose::sentences(text).iter().any(gives_one)
}
