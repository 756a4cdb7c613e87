//! The second and third stages: the figures of a strategy go, and the owner's amounts become ranges.
//! What the market did, and what a protocol has set, stays.

use std::ops::Range;

use super::{
    names,
    prose::{self, Edit, PLACEHOLDER, Sentence, pattern},
};

const NUMBER: &str = r"\d{1,3}(?: \d{3})+\b|\d+(?:[.,:'_]\d+)*(?:e\d+)?";
const SPELLED: &str = concat!(
    "two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(thir|four|fif|six|seven|eigh|nine)teen|",
    "twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety|hundred|thousand|million"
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
    LABEL = r"(?i)\b0x[0-9a-f.…]+|\b(erc|eip|aip|bip|layer|error|code|status|http|proposal|prop|chain ?id|decimals)[ =#-]{0,2}\d+|\b(?-i:[A-Za-z]{1,15})\d{1,4}\b(\.\d+)*|\b(1inch|3pool|2fa)\b|",
    r"\b(0\.01|0\.05|0\.30?|1)% (fee )?(pool|tier)|\b(in|of|since|january|february|march|april|may|june|july|august|september|october|november|december) 20[12]\d\b|\b(6|8|18) decimals|https?://\S+"
);
pattern!(GLUED = r"(?i)^(x|hf|ltv|lev|sl|tp|rsi|ema|sma|ma|usd|eur)\d");
pattern!(
    /// Enough by itself to make a sentence one of strategy.
    STRATEGY = r"(?i)stop[ _-]?(loss|out|at)|take[ _-]?profit|trailing[ _-]stop|\b(cfg|config|params|settings|rule|policy|strategy|strat|setup|recipe|playbook|mandate|plan|schedule|signal|trigger)s?( \w+){0,2} ?[:={]|",
    r"z-?score|\bkelly\b|sweet spot|works? best|backtest|\btuned\b|\bin-house\b|\bhouse rule|proprietary|\b(private|internal|secret|custom|winning) (\w+ )?(target|threshold|rule|limit|trigger|band|range|model|signal|param\w*|setting\w*|schedule|cutoff|cap)|",
    r"\b(entry|exit|rebalanc\w+|recent(er|re)\w*|harvest|deleverag\w+|unwind|hedge)[ _-](signal|trigger|threshold|rule|band|cadence|interval|ratio|price)|\btarget[ _-](ltv|hf|health|leverage|weight|ratio|range)|",
    r"(stop|max|min|target|threshold|trigger|cooldown|leverage|lev|band|width|range|lower|upper|size|weight|alloc|slippage|rebalance|interval|entry|exit|floor|ceiling|\bhf|\bsl|\btp)\w* ?= ?\S"
);
pattern!(
    /// An order, or a deed with its doer left out.
    DEED = r"(?i)(^\W*|[:;] |(, |\b)(so|then) )((always|only|never|just|still|now|currently|been|auto)[ -])*",
    r"(buy|sell|enter|exit|rebalance|recent(er|re)|re-?range|keep|set|loop|lever|delever(age)?|harvest|compound (every|daily|weekly|only|when|at)|rotate|cap (\w+ ){0,2}at|size|allocate|withdraw|repay|unwind|hedge|claim|bid|submit|pull|dump|widen|top up|",
    r"(open|close|hold|run|use|go|stay|borrow|deposit|vote) (a|an|the|at|with|long|short|under|below|above|up to|only|when|if|\d\S*)|",
    r"bought|sold|entered|exited|rebalanced|kept|looped|levered|harvested|rotated|allocated|withdrew|repaid|unwound|hedged|claimed|pulled|dumped|opened|closed|held|ran|went|borrowed|deposited|supplied|staked|parked|lent|locked|",
    r"bridged \$?\d\S*|minted|swapped|moved|added|put|lost|made|earned|started|ended|died|liquidated|got|sitting|holding|running|keeping|farming|providing|lp['’]?(d|ed|ing)|aped|delegated|voted|left|down|up)\b"
);
pattern!(
    /// It tells of a holding, whoever's.
    HOLDING = r"(?i)\b(pos|position|positions|portfolio|holdings?|balance|bal|pnl|p&l|nav|equity|bankroll|stack|bag|exposure|notional|principal|net worth|runway|budget)\b|\b(collateral|debt|supplied|borrowed|deposit|deposited|amount|size|staked|stake|value) ?[=:]"
);
pattern!(
    /// In a note about its author, these make a sentence one of strategy.
    TUNING = r"(?i)\b(size|sizing|leverage|levered|target|range|band|ticks?|entry|exit|stop|trigger|threshold|cutoff|rebalanc\w+|recent(er|re)\w*|health factor|hf|ltv|allocation|split|weights?|cadence|buffer|ceiling|floor|unwind\w*|hedge\w*|harvest\w*|rule|limit)\b"
);
pattern!(
    RULE = r"(?i)\b(whenever|only|always|never|every|each|unless|until|if|once|as soon as|the moment|rule|trigger\w*|threshold|target\w*|limit|cap|capped|at most|at least|max|min|above|below|under|exceeds?|between|waits?|when \w+( \w+)? (is|are|hits|drops|falls|rises|crosses|passes|touches|goes|tops))\b"
);
pattern!(
    /// It tells of the market, a protocol or a stranger.
    PUBLIC = r"(?i)tvl|\bvol(ume|_\w+)?\b|\bcaps?\b|quorum|whale|attack|exploit|hack|drain|stole|protocol|market|reserves|open interest|grant|treasury|median|average|traded|price|peg\b|bad debt|emissions?|incentives?|bounty|",
    r"liquidat(ions|ors)|liquidation (threshold|bonus|penalty)|in total|total supply|depth|inflows?|outflows?|proposal|\bdao\b|users|accounts|borrowers|depositors|holders|validators?|minimum|requires?|costs?|\bgas\b|\bfees?\b|someone|anyone"
);
pattern!(
    STRANGER = r"(?i)whale|attacker|exploiter|hacker|someone|founder|\bdao\b|protocol|tvl|\b(largest|single|one|a) (\w+ )?(borrower|account|address|wallet|holder)"
);
pattern!(
    /// Just before a figure, it makes that the market's.
    MARKET_BEFORE = r"(?i)\b(utili[sz]ation|gas|base ?fee|tvl|volume|ap[ry]|rates?|funding|price|peg|eth|btc|usdc|steth|market|advertised|quorum|turnout|oracle|heartbeat|timelock|cooldown|delay|kink|bonus|penalty)\b( \w+)? ",
    r"(of|was|at|hit|reached|(spiked|jumped|rose|fell|dropped|went|ran|crashed|climbed|depegged|moved|gapped)( from| to| by| past)?|from \S+ to) [~$]?$"
);
pattern!(
    MARKET_AFTER = r"(?i)^(%|-| )? ?(day |hour |week |minute )?(timelock|cooldown|delay|heartbeat|unbonding|withdrawal queue|crash|wick|depeg|drop|kink|liquidation (bonus|penalty)|deviation)\b"
);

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

fn tells_of_a_deed(sentence: &Sentence) -> bool {
    sentence.is_about_self() || DEED.is_match(sentence.text)
}

fn is_the_markets(text: &str, at: &Range<usize>) -> bool {
    MARKET_BEFORE.is_match(prose::last_words(&text[..at.start], 6)) || MARKET_AFTER.is_match(&text[at.end..])
}

/// Amounts are left to [`sizes`].
pub fn strategy(text: &str) -> Vec<Edit> {
    let (sentences, mut edits) = (prose::sentences(text), Vec::new());
    let is_personal =
        sentences.iter().any(|sentence| tells_of_a_deed(sentence) || STRATEGY.is_match(sentence.text));
    for sentence in &sentences {
        let (text, is_public) = (
            sentence.text,
            PUBLIC.is_match(sentence.text) || names::has_protocol(prose::first_words(sentence.text, 2)),
        );
        let is_strategy = STRATEGY.is_match(text);
        let is_implied = !is_public
            && (HOLDING.is_match(text) || TUNING.is_match(text))
            && (is_personal || text.contains('='));
        if !(is_strategy || is_implied || tells_of_a_deed(sentence)) {
            continue;
        }
        let is_rule = is_strategy || RULE.is_match(text);
        let mut taken = prose::spans(text, &[&PLACEHOLDER, &LABEL]);
        taken.retain(|at| !GLUED.is_match(&text[at.clone()]));
        taken.extend(amounts(text).into_iter().map(|amount| amount.at));
        for at in prose::spans(text, &[&FIGURE]) {
            if !prose::overlaps(&taken, &at) && (is_rule || !is_the_markets(text, &at)) {
                edits.push(Edit::new(
                    sentence.place(at),
                    "[n]",
                    "a figure of the owner's strategy or positions",
                ));
            }
        }
        let days = WEEKDAY.find_iter(text).filter(|day| is_rule || day.as_str().ends_with('s'));
        edits.extend(days.map(|day| Edit::new(sentence.place(day.range()), "[day]", "the owner's schedule")));
    }
    edits
}

/// An amount stays only where its sentence shows that it is not the owner's.
pub fn sizes(text: &str) -> Vec<Edit> {
    let mut edits = Vec::new();
    for sentence in prose::sentences(text) {
        let text = sentence.text;
        let is_own = tells_of_a_deed(&sentence) || STRATEGY.is_match(text);
        let is_public = PUBLIC.is_match(text) || names::has_protocol(prose::first_words(text, 2));
        let is_held = HOLDING.is_match(text) && !STRANGER.is_match(text);
        for amount in amounts(text) {
            // A million is news, and a few dollars a price.
            let is_news = amount.token.is_none() && !(10.0..1e6).contains(&amount.value);
            let stays = match is_own {
                true => is_the_markets(text, &amount.at) && !RULE.is_match(text) && !STRATEGY.is_match(text),
                false => !is_held && (is_public || is_news || is_the_markets(text, &amount.at)),
            };
            if !stays {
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
