//! Addresses and hashes. A contract's address is what a warning is about, and a wallet's gives its holder away.
//! Only the words around one tell which it is, so it stays only where they say that it is public.

use super::{
    Known, names,
    prose::{self, Edit, POSSESSIVE, Sentence, pattern},
};

const OURS: &str = "the address of the owner or of one of its golems";
const WALLET: &str = "an address that may be a wallet's";

pattern!(
    HEX = r"(?i)0x(?<head>[0-9a-f]{2,40})(\.{2,3}|…)(?<tail>[0-9a-f]*)|(0x|\b)[0-9a-f]{32,}|0x[0-9a-f]{4,}\b"
);
pattern!(
    ENDING = r"(?i)\b(ending|ends|starting|starts|beginning) ((in|with) )?(\.{2,3}|…)?(?<digits>[0-9]*[a-f]+[0-9][0-9a-f]*|[0-9]+[a-f][0-9a-f]{2,}|[0-9]{4}[0-9a-f]*)\b|\b(nft|token ?id|position id|position|trove|cdp) (id )?#(?<id>\d{3,})"
);
pattern!(PART = r"(?i)\b(0x)?(?<digits>[0-9a-f]{5,39})\b");
pattern!(OTHER_CHAINS = r"\b(bc1|cosmos1|osmo1|addr1)[a-z0-9]{25,}\b|\b[xyz]pub\w{20,}");
pattern!(
    /// A tokens' or a program's word for what holds code.
    CONTRACT = r"(?i)contract|pool|vault|router|oracle|\bfeed|\btoken|\bhook|prox(y|ies)|implementation|factory|market|gauge|timelock|governor|bridge|",
    r"\bpair\b|manager|registry|adapter|aggregator|controller|comptroller|\bspender|entry ?point|precompile|wrapper|module|quoter|\bfarm|staking|honeypot|erc-?\d|deployed at|lives at"
);
pattern!(
    VILLAIN = r"(?i)attacker|exploiter|drainer|hacker|scam|phish|malicious|sandwich|\bmev\b|searcher|\brug|whale|sanctioned|\bfake\b"
);
pattern!(
    INSTITUTION = r"(?i)\b(dao|protocol|council|foundation|governance|guardian|admin|exchange|issuer|project|emergency)\b"
);
pattern!(
    HOLDER = r"(?i)wallet|account|\beoa\b|(?-i:\bSafe\b)|\bsafe (at|0x|\()|multi-?sig|\bcold\b|\bhot\b|storage|recipient|receiver|sender|signer|beneficiary|depositor|borrower|",
    r"treasury|deployer|ledger|trezor|burner|deposit address|payout|\bkeeper\b|executor|on ?behalf ?of|delegat(or|ee)|\b(from|to|owner|user|addr|acct|self|voter|holder|caller|lp) ?[=:]|",
    r"\b(swe(ep|pt)\w*|fund(ed|s)|top(s|ped)? (me |us )?up|withdr[ae]w\w*|sent|sends?|paid|pays?|go(es)?|moved?|forward\w*|refund\w*) ([\w'’]+ ){0,3}(to|from|by)\b"
);
pattern!(
    MADE_BY_SELF = r"(?i)\b(i|we|owner|operator|\[name\]) (\w+ )?(deploy\w*|own|owns|control\w*|run|runs|created|wrote|hold|holds|am|operate\w*|manage\w*)\b|\bbelongs? to\b"
);

pattern!(BY_WAY_OF = r"\b(through|via) (the )?[A-Z]\w+ (at )?\(?$");

pub fn of_other_chains(text: &str) -> Vec<Edit> {
    OTHER_CHAINS.find_iter(text).map(|found| Edit::new(found.range(), "[address]", WALLET)).collect()
}

/// `before` and `after` are its sentence, as far as the next address on each side.
fn is_public(sentence: &Sentence, before: &str, after: &str) -> bool {
    let (lead, trail) = (prose::last_words(before, 7), prose::first_words(after, 7));
    let near = format!("{lead} {trail}");
    let is_claimed = (POSSESSIVE.is_match(prose::last_words(before, 5)) && !BY_WAY_OF.is_match(lead))
        || POSSESSIVE.is_match(prose::first_words(after, 4));
    if is_claimed || MADE_BY_SELF.is_match(before) || MADE_BY_SELF.is_match(trail) {
        return false;
    }
    if HOLDER.is_match(&near) {
        let is_others = VILLAIN.is_match(&near)
            || INSTITUTION.is_match(&near)
            || names::has_protocol(prose::last_words(before, 3));
        return is_others && !sentence.is_about_self();
    }
    let is_named = names::has_proper_noun(prose::last_words(before, 3));
    let is_a_protocols = names::has_protocol(prose::last_words(before, 4))
        || (names::has_protocol(&near) && !sentence.mentions_self());
    CONTRACT.is_match(&near)
        || VILLAIN.is_match(&near)
        || is_a_protocols
        || (is_named && !sentence.is_about_self())
}

pub fn private(text: &str, known: &Known) -> Vec<Edit> {
    let endings = ENDING.captures_iter(text).filter_map(|found| found.name("digits").or(found.name("id")));
    let mut edits: Vec<_> = endings.map(|digits| Edit::new(digits.range(), "[address]", WALLET)).collect();
    let is_a_part =
        |part: &str| known.addresses.iter().any(|ours| ours.starts_with(part) || ours.ends_with(part));
    let parts = PART.captures_iter(text).filter(|part| is_a_part(&part["digits"].to_ascii_lowercase()));
    edits.extend(parts.filter_map(|part| part.get(0)).map(|part| Edit::new(part.range(), "[address]", OURS)));
    for sentence in prose::sentences(text) {
        let all: Vec<_> = HEX.captures_iter(sentence.text).collect();
        let range = |place: usize| all.get(place).and_then(|found| found.get(0)).map(|found| found.range());
        for (place, found) in all.iter().enumerate() {
            let (Some(at), lower) = (range(place), found[0].to_ascii_lowercase()) else { continue };
            let digits = lower.trim_start_matches("0x");
            let (head, tail) = digits
                .split_once(['.', '…'])
                .map_or((digits, ""), |(head, tail)| (head, tail.trim_start_matches('.')));
            let is_ours = known
                .addresses
                .iter()
                .any(|ours| head.contains(ours) || (ours.starts_with(head) && ours.ends_with(tail)));
            let before =
                &sentence.text[place.checked_sub(1).and_then(range).map_or(0, |last| last.end)..at.start];
            let after =
                &sentence.text[at.end..range(place + 1).map_or(sentence.text.len(), |next| next.start)];
            let is_selector = found.name("head").is_none() && digits.len() <= 8;
            let edit = match digits.len() {
                _ if is_ours => ("[address]", OURS),
                // It may be a key, or a transaction that names its sender.
                41.. if found.name("head").is_none() => ("[hash]", "a hash"),
                _ if is_selector && !HOLDER.is_match(before) => continue,
                // The zero address, precompiles and the like, to which nobody has a key.
                _ if digits.starts_with(&"0".repeat(32)) => continue,
                _ if is_public(&sentence, before, after) => continue,
                _ => ("[address]", WALLET),
            };
            edits.push(Edit::new(sentence.place(at), edit.0, edit.1));
        }
    }
    edits
}
