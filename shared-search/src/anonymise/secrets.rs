//! Keys, passwords and seed phrases. A note that may hold one is held back whole.

use super::prose::{self, pattern};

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
pattern!(TOKEN = r"[\w+=-]{14,}");
pattern!(HEX = r"^(0[xX])?[0-9a-fA-F]{40,}$|0[xX][0-9a-fA-F]{40}");
pattern!(KEY_IN_HEX = r"(?i)(key|secret|signer|seed|priv)[^.]{0,60}[0-9a-f]{48}");

fn longest_seed_run(text: &str) -> usize {
    let lower = text.to_lowercase();
    let words: Vec<_> = lower.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty()).collect();
    let runs = words.split(|word| bip39::Language::English.word_list().binary_search(word).is_err());
    runs.map(<[_]>::len).max().unwrap_or(0)
}

pub fn has_seed_phrase(text: &str) -> bool {
    longest_seed_run(text) >= SEED_WORDS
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
    longest_seed_run(text) >= if SEED.is_match(text) { PARTIAL_SEED_WORDS } else { SEED_WORDS }
        || PLAIN.is_match(text)
        || KEY_IN_HEX.is_match(text)
        || TOKEN
            .find_iter(text)
            .flat_map(|token| token.as_str().split('='))
            .any(|token| token.len() >= 14 && looks_random(token))
        || prose::sentences(text).iter().any(gives_one)
}
