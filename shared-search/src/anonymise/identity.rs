//! The first stage: who the owner is, and how to reach it.

use super::{
    Anonymised, Held, Known, addresses, names,
    prose::{self, Edit, POSSESSIVE, pattern},
    secrets,
};

pattern!(INVISIBLE = r"[\p{Cf}\p{Cc}&&[^\n\t]]");
pattern!(WIDE = r"[\u{ff10}-\u{ff19}\u{ff21}-\u{ff3a}\u{ff41}-\u{ff5a}\u{ff20}]");
pattern!(
    CONTACT = r"(?i)[\w.+-]+ ?(@|\[at\]|\(at\)) ?[a-z][\w-]*(\.| ?\[dot\] ?| ?\(dot\) ?| dot )[\w.-]*\w|\b[\w.]+ at [\w-]+ dot \w+|@[a-z][\w.]*\w|\bu/\w+|\b[\w.]+#\d{4}\b|",
    r"\b[\w-]+(\.[\w-]+)*\.(eth|sol|lens|arb|crypto|id|local|lan|internal)\b|\b(\d{1,3}\.){3}\d{1,3}(:\d+)?\b|\b([0-9a-f]{1,4}:){2,}(:|[0-9a-f]{1,4}:){1,}[0-9a-f]{1,4}\b|",
    r"\+\d[\d ().-]{7,}\d|\(\d{3}\) ?\d{3}[ .-]\d{4}|\b\d{3}[.-]\d{3,4}[.-]\d{4}\b|\b555[ .-]\d{4}\b|\b0\d{2,4} \d{3,4} ?\d{3,4}\b|(/home/|/Users/|\\Users\\)[\w.-]+"
);
pattern!(
    HANDLE = r"(?i)\b(handle|username|user ?name|user|nick|nickname|alias|telegram|discord|twitter|farcaster|github|signal|tg|forum (name|account)|hostname|host|(known|posts?|posted|posting|goes|go|votes?|voted|voting) (as|by))",
    r"(( (handle|name|account|id|is|as|was))+ ?[:=]? ?| ?[:=(] ?| )(?<handle>[a-z0-9]+[_.][\w.]*[a-z0-9]|[a-z]{3,}\d{2,}\w*)\b"
);
pattern!(
    ALIAS = r"(?i)\b(goes by|posts? as|nicknamed|handle is|username is|cc:?) [\x22']?(?<handle>[a-z][\w-]{2,}(, [a-z]{3,}:)?)|\b(posts?|posted|comments?|writes?|active|signed up|registered)\b[^.]{0,40} (as|under) (?<account>[a-z0-9]+[_.-]\w+|[a-z]{3,}\d{2,})"
);
pattern!(
    PHONE = r"(?i)\b(call\w*|phone\w*|text\w*|sms|whatsapp|mobile|cell|ring|rang|pag(e|er|ed))\b[^.\d]{0,30}(?<number>\d[\d -]{6,}\d)"
);
pattern!(
    LINK = r"(?i)\bhttps?://\S*[\w/]|\b([\w-]+\.)+(com|net|org|io|xyz|me|gg|dev|app|fi|co|example|so|pl|de|uk)\b(/\S*[\w/])?"
);
pattern!(
    /// A link that can be one person's.
    PERSONAL_LINK = r"(?i)[?#~]|\b(t\.me|x\.com|(twitter|github|gitlab|linkedin|facebook|instagram|reddit|medium|substack|warpcast|calendly|debank|zapper|zerion|notion|google|slack|discord|ngrok|duckdns)\.\w+)|/(u|user|users|profile|ref|invite|r|webhooks?|hooks)/"
);
pattern!(
    /// Where someone lives or works, which no placeholder hides.
    WHEREABOUTS = r"(?i)\b(owner|operator|boss|she|he|i|we|\[name\]|who)\b[^.]{0,30}\b(works?|worked|working|employed|lives?|lived|living|based|resides?|moved|studies|teaches) (at|for|in|near|out of|by|as)\b (the |an? )?(?-i:[A-Z0-9])|",
    r"\b(my|our|her|his|owner['’]s|operator['’]s) (employer|day job|company|firm|startup|flat|apartment|house|home|office|passport|birthday|landlord)\b|\b(home|street|postal|mailing) address\b|\b(iban|ssn|passport (no|number)|tax id|date of birth)\b|",
    r"(?-i:\b\d+[a-z]?,? ([A-Z]\w+ ){1,3}(Street|St|Road|Rd|Avenue|Ave|Lane|Ln|Drive|Way|Boulevard|Blvd|Close|Court|Terrace|Row|Crescent|Place|Square)\b|\b(ul\.|ulica|rue|Rua|Calle|Via) [A-Z]|\w(stra(ss|ß)e|gasse|weg|straat|gatan) \d|\b(Apt|Flat|Suite)\.? ?\d)"
);

fn contacts(text: &str) -> Vec<Edit> {
    let mut spans = prose::spans(text, &[&CONTACT]);
    spans.extend(
        HANDLE
            .captures_iter(text)
            .chain(ALIAS.captures_iter(text))
            .filter_map(|found| found.name("handle").or(found.name("account")))
            .map(|found| found.range()),
    );
    spans.extend(
        PHONE.captures_iter(text).filter_map(|found| found.name("number")).map(|found| found.range()),
    );
    let mut edits: Vec<_> =
        spans.into_iter().map(|at| Edit::new(at, "[contact]", "contact details")).collect();
    for link in LINK.find_iter(text) {
        if PERSONAL_LINK.is_match(link.as_str())
            || POSSESSIVE.is_match(prose::last_words(&text[..link.start()], 5))
        {
            edits.push(Edit::new(link.range(), "[link]", "a personal link"));
        }
    }
    edits
}

pub fn remove(note: &mut Anonymised, known: &Known) -> Result<(), Held> {
    // These would hide an address or a key from every other rule.
    let narrow =
        |wide: &str| wide.chars().filter_map(|c| char::from_u32(c as u32 - 0xfee0)).collect::<String>();
    let invisible =
        INVISIBLE.find_iter(&note.text).map(|found| Edit::new(found.range(), "", "invisible characters"));
    let wide = WIDE
        .find_iter(&note.text)
        .map(|found| Edit::new(found.range(), narrow(found.as_str()), "full-width letters or digits"));
    note.apply(invisible.chain(wide).collect());
    note.apply(addresses::of_other_chains(&note.text));
    if secrets::has_secret(&note.text) {
        return Err("it seems to hold a key, a password or a seed phrase".into());
    }
    if WHEREABOUTS.is_match(&note.text) {
        return Err("it says where someone lives or works".into());
    }
    note.apply(contacts(&note.text));
    note.apply(names::known(&note.text, known));
    note.apply(addresses::private(&note.text, known));
    note.apply(names::of_people(&note.text));
    // Such as one that is broken up by spaces.
    let digits: String =
        note.text.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_lowercase()).collect();
    if known
        .addresses
        .iter()
        .any(|address| digits.contains(&address[..12]) || digits.contains(&address[28..]))
    {
        return Err("it has a part of the address of the owner or of one of its golems".into());
    }
    Ok(())
}
