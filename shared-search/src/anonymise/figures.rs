//! The second and third stages: the figures of a strategy go, and the owner's amounts become ranges.
//! What the market did, and what a protocol has set, stays.

use std::ops::Range;

use super::{
    prose::{self, Edit, PLACEHOLDER, pattern},
    voice::{self, Voice, voices},
};

const NUMBER: &str = r"\d{1,3}(?: \d{3})+\b|\d+(?:[.,:'_]\d+)*(?:e\d+)?";
const SPELLED: &str = concat!(
    "two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(thir|four|fif|six|seven|eigh|nine)teen|",
    "dozen|(a )?(quarter|half) (of )?(a )?mil|twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety|hundred|thousand|million"
);

pattern!(
    FIGURE = NUMBER,
    r"|(?i:\b((one|a|half a)[ -])?(",
    SPELLED,
    r")([ -](and |point )?(a half|zero|one|",
    SPELLED,
    r"))*\b|\bone (point|and a) \w+)"
);
pattern!(WEEKDAY = r"(?i)\b(mon|tues|wednes|thurs|fri|satur|sun)days?\b");
pattern!(
    AMOUNT = r"(?<currency>[$€£] ?|\b(USD|EUR) )?(?<number>",
    NUMBER,
    r")(?<scale> ?(?i:thousand|million|billion|grand|mil|bn|mm|k)\b|[MBmb]\b)?",
    r"(?<unit> ?((?i:dollars|bucks|euros?|usd[ct]?|dai|w?(st)?eth|ether|w?btc|sol|tokens|shares|votes)|[a-z]{0,4}[A-Z]{2,6}[a-z]?)\b)?"
);
pattern!(
    NO_TOKEN = r"^(UTC|GMT|CES?T|[EP][SD]?T|AM|PM|AP[RY]|L?LTV|TVL|IL|HF|TWAP|[KMGT]B|RPCs?|APIs?|LPs?|DEXs?|NFTs?|TPS|RSI|EMA|SMA|ATR|OK|AND|OR)$"
);
pattern!(DOLLARS = r"(?i)^(usd[ct]?|dai|dollars|bucks|euros?|eur)$");
pattern!(
    /// Numbers that name something.
    LABEL = r"(?i)\b0x[0-9a-f.…]+|\b(erc|eip|aip|bip|layer|error|code|status|http|proposal|prop|chain ?id|decimals)[ =#-]{0,2}\d+|\b(?-i:[A-Za-z]{1,15})\d{1,4}\b(\.\d+)*|\b(1inch|3pool|2fa)\b|_\d+[hdm]\b|\b\d+\.\d+\.\d+\b|",
    r"\b(0\.01|0\.05|0\.30?|1)% (fee )?(pool|tier)|\b(in|of|since|january|february|march|april|may|june|july|august|september|october|november|december) 20[12]\d\b|\b(6|8|18) decimals|https?://\S+"
);
pattern!(GLUED = r"(?i)^(x|hf|ltv|lev|sl|tp|rsi|ema|sma|ma|usd|eur)\d");
struct Amount {
    at: Range<usize>,
    value: f64,
    /// `None` is dollars.
    token: Option<String>,
}

fn amounts(text: &str) -> Vec<Amount> {
    let taken = prose::spans(text, &[&PLACEHOLDER, &LABEL]);
    let read = |found: regex::Captures| {
        let (number, has_currency) = (found.name("number")?, found.name("currency").is_some());
        let unit = found.name("unit").filter(|unit| !NO_TOKEN.is_match(unit.as_str().trim()));
        // Without a currency, 95m is minutes.
        let scale = found
            .name("scale")
            .filter(|scale| has_currency || unit.is_some() || !["m", "b"].contains(&scale.as_str()));
        let factor = match scale
            .and_then(|scale| scale.as_str().trim().chars().next())
            .map(|c| c.to_ascii_lowercase())
        {
            Some('m') => 1e6,
            Some('b') => 1e9,
            Some(_) => 1e3,
            None => 1.0,
        };
        let at = found.get(0)?.start()..unit.or(scale).unwrap_or(number).end();
        let value = number.as_str().replace([',', ' ', '\'', '_'], "").parse::<f64>().ok()? * factor;
        let token = unit
            .map(|unit| unit.as_str().trim().to_owned())
            .filter(|unit| !has_currency && !DOLLARS.is_match(unit));
        let is_amount =
            (has_currency || unit.is_some() || scale.is_some()) && !prose::overlaps(&taken, &number.range());
        is_amount.then_some(Amount { at, value, token })
    };
    AMOUNT.captures_iter(text).filter_map(read).collect()
}

/// Its order of magnitude.
fn range_of(Amount { value, token, .. }: &Amount) -> String {
    const STEPS: [&str; 8] = ["1", "10", "100", "1k", "10k", "100k", "1M", "10M"];
    let (sign, least, unit) =
        token.as_ref().map_or(("$", 3, String::new()), |token| ("", 0, format!(" {token}")));
    match (least..STEPS.len()).rfind(|step| *value >= 10f64.powi(*step as i32)) {
        None => format!("[<{sign}{}{unit}]", STEPS[least]),
        Some(7) => format!("[>{sign}10M{unit}]"),
        Some(step) => format!("[{sign}{}-{sign}{}{unit}]", STEPS[step], STEPS[step + 1]),
    }
}

/// Amounts are left to [`sizes`].
pub fn strategy(text: &str) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (sentence, voice) in voices(text) {
        let text = sentence.text;
        let mut taken = prose::spans(text, &[&PLACEHOLDER, &LABEL]);
        taken.retain(|at| !GLUED.is_match(&text[at.clone()]));
        taken.extend(amounts(text).into_iter().map(|amount| amount.at));
        for at in prose::spans(text, &[&FIGURE]) {
            if !prose::overlaps(&taken, &at) && !voice.lets_stay(text, &at) {
                edits.push(Edit::new(
                    sentence.place(at),
                    "[n]",
                    "a figure that may be of the owner's strategy or positions",
                ));
            }
        }
        let days = WEEKDAY
            .find_iter(text)
            .filter(|day| voice == Voice::Rule || (voice == Voice::Own && day.as_str().ends_with('s')));
        edits.extend(
            days.map(|day| {
                Edit::new(sentence.place(day.range()), "[day]", "what may be the owner's schedule")
            }),
        );
    }
    edits
}

pub fn sizes(text: &str) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (sentence, voice) in voices(text) {
        for amount in amounts(sentence.text) {
            // Without a word for the market, a million is news and a few dollars a price, but not what lies between.
            let is_news = amount.token.is_none() && !(10.0..1e6).contains(&amount.value);
            let is_doubtful = voice == Voice::Public && !is_news && !voice::is_plainly_public(sentence.text);
            let voice = if is_doubtful { Voice::Own } else { voice };
            if !voice.lets_stay(sentence.text, &amount.at) {
                edits.push(Edit::new(
                    sentence.place(amount.at.clone()),
                    range_of(&amount),
                    "an exact amount that may be the owner's",
                ));
            }
        }
    }
    edits
}
