//! The rules of the strategy filter.

use std::sync::LazyLock;

use regex::bytes::RegexSet;
use serde_json::Value;
use shared_proto::{
    grimoire::{Kind, Knowledge},
    ids::Address,
    limits::MAX_IMPORT_LINE_BYTES,
};

use shared_search::anonymise::has_seed_phrase;

use crate::grimoire::Verdict;

const SECRET: &str = "it seems to hold a key, a password or a seed phrase";
const PARAMETER: &str = "it gives a trading parameter";
const TRADE: &str = "it says how much to trade, or at what figure";
const POSITION: &str = "it speaks of the golem's own positions or strategy";

const FIGURE: &str = r"[0-9]";
/// Without one of these, buying and selling are everyday life.
const MARKET: &str = concat!(
    r"\b(w?(st)?eth|w?btc|usd[ct]?|dai|sol|arb|bitcoin|ethereum|stablecoins?|tokens?|coins?|stocks|shares|lp|liquidity|liquidation|collateral|perps?|",
    r"funding rate|rsi|macd|tvl|ap[ry]|bps|gwei|slippage|volatility|vaults?|aave|uniswap|morpho|kelly|health factor|portfolio|trades?|rebalance)\b|\bfunding\b.*%",
);
const ACTION: &str = concat!(
    r"\b(buy|buys|buying|bought|sell|sells|selling|sold|dump|dca|allocate|accumulate|arb|arbitrage|withdraw|deposit|repay|borrow|stake|loop|hedge|",
    r"enter|exit|holding|hold|rebalance|recent(er|re)|add liquidity|limit order|per trade|each trade)\b|(^|[:;,] |\b(go|am|m|are|then|always|only|never) )(long|short|swap|keep|set|size|use|risk|close|open)\b",
);

/// A sentence is held if it matches every pattern of a rule. It is in lower case, with its words parted by spaces.
const RULES: &[(&str, &[&str])] = &[
    (SECRET, &[r"\b(0x)?[0-9a-f]{64}\b"]),
    (
        SECRET,
        &[
            r"\b(private key|privkey|secret key|api ?key|(access|auth) (token|key)|seed phrase|mnemonic|recovery (code|phrase)|pass(word|phrase|wd|code))s?\b.{0,40}(\b(is|was|are)\b|[:=0-9])",
        ],
    ),
    (SECRET, &[r"\bpin( code| number)?\b.{0,40}(\bis|[:=]) ?[0-9]{4}|\b(secret|token|key) ?= ?[!-~]{8}"]),
    (
        SECRET,
        &[
            r"\b(sk|ghp|gho|xox[abp]|styx) ([a-z0-9]+ ){0,3}[a-z0-9]{20}|\bakia[a-z0-9]{16}\b|\bstyx1[a-z0-9 ]{50}|\bbearer [a-z0-9.]{20}|begin [a-z ]*private key|://[^/\s:]+:[^/\s@]+@",
        ],
    ),
    (
        PARAMETER,
        &[
            FIGURE,
            concat!(
                r"\b(stop ?loss|take ?profit|cut loss(es)?|trailing stop|position siz(e|es|ing)|max(imum)? (position|drawdown|slippage|leverage)|slippage (tolerance|limit|cap)|",
                r"(entry|exit|rebalanc\w*) (price|threshold|trigger|rsi)|(target|limit) price|(price|profit) target|tick ?(lower|upper))|% of (the |our |my )?(capital|bankroll|treasury)\b",
            ),
        ],
    ),
    (PARAMETER, &[r"\b(sl|stop)( at|:)? \$?[0-9]", r"\b(tp|target)( at|:)? \$?[0-9]"]),
    (
        PARAMETER,
        &[r"\b(use|using|with|at|take|run) [0-9.]+ ?x (leverage|long|short)\b|\bleverage( to| is|:) [0-9]"],
    ),
    (TRADE, &[FIGURE, MARKET, ACTION]),
    (
        TRADE,
        &[
            r"(^|[:;,] )(buy|sell|exit|enter)\b",
            r"\b(price|below|above|under|over|at)\b.*(\$[0-9]|[0-9] ?%|[0-9],?[0-9]{3})",
        ],
    ),
    (
        POSITION,
        &[
            MARKET,
            r"\b(i|we)('m| am|'re| are)? (long|short|hold|own|bought|sold|staked|deposited|borrowed)\b|\b(i|we) have \$?[0-9]|\b(my|our) (\w+ )?(position|portfolio|bot|wallets?|holdings|pnl|liquidation)\b",
        ],
    ),
    (
        POSITION,
        &[
            r"\b(my|our) (trading|arbitrage|proprietary|(strategy|edge|alpha) ?(is\b|:))|\bmy (strategy|edge|alpha)\b|\bproprietary (strategy|signal|parameter)|\b(the|my|our) bot (front|back) runs|^plan:.*\b(buy|sell|accumulate|short)\b",
        ],
    ),
];
/// The shortest run of letters and digits that is taken for a key.
const KEY_CHARS: usize = 24;

static PATTERNS: LazyLock<RegexSet> = LazyLock::new(|| {
    RegexSet::new(RULES.iter().flat_map(|(_, patterns)| *patterns).map(|pattern| format!("(?-u){pattern}")))
        .expect("the rules are valid")
});

/// Every word of the entry that would be sent. A member of an object reads `name: value`.
fn words(value: &Value, text: &mut String) {
    match value {
        Value::Object(members) => {
            for (name, value) in members {
                text.extend([name, ": "]);
                words(value, text);
            }
        }
        Value::Array(items) => {
            for item in items {
                words(item, text);
            }
        }
        Value::String(string) => text.extend([string, "\n"]),
        other => text.extend([&*other.to_string(), "\n"]),
    }
}

/// Letters of both cases, and digits. An address is public, and so is not one.
fn has_key(text: &str) -> bool {
    let is_mixed = |token: &str| {
        [char::is_ascii_uppercase, char::is_ascii_lowercase, char::is_ascii_digit]
            .iter()
            .all(|is| token.contains(|c| is(&c)))
    };
    text.split(|c: char| !c.is_ascii_alphanumeric())
        .any(|token| token.len() >= KEY_CHARS && is_mixed(token) && token.parse::<Address>().is_err())
}

/// `stop_loss`, `stop-loss` and `stopLoss` all become `stop loss`.
fn spaced(text: &str) -> String {
    let (mut spaced, mut lower_run, is_hex) = (String::with_capacity(text.len()), 0, text.contains("0x"));
    for c in text.chars() {
        // Not after a short run, as in stETH, nor in hex.
        if c.is_ascii_uppercase() && lower_run >= 3 && !spaced.ends_with("wst") && !is_hex {
            spaced.push(' ');
        }
        lower_run = if c.is_ascii_lowercase() { lower_run + 1 } else { 0 };
        spaced.push(match c {
            '_' | '-' => ' ',
            '’' => '\'',
            _ => c.to_ascii_lowercase(),
        });
    }
    spaced
}

fn broken_rule(sentence: &str) -> Option<&'static str> {
    let (matches, mut place) = (PATTERNS.matches(sentence.trim().as_bytes()), 0);
    RULES.iter().find_map(|(reason, patterns)| {
        place += patterns.len();
        (place - patterns.len()..place).all(|pattern| matches.matched(pattern)).then_some(*reason)
    })
}

/// `ours` are the addresses of the owner and its golems.
pub fn by_rules(knowledge: &Knowledge, ours: &[Address]) -> Verdict {
    let json = serde_json::to_string(knowledge).unwrap_or_default();
    let Ok(fields) = serde_json::from_str(&json) else { return Some("the filter cannot read it".into()) };
    let mut text = String::new();
    words(&fields, &mut text);
    let (lower, parted) =
        (text.to_lowercase(), text.split_inclusive([' ', '\n']).map(spaced).collect::<String>());
    let has_acted = knowledge
        .episode
        .as_ref()
        .is_some_and(|episode| episode.action.is_some() || episode.outcome.is_some());
    let is_ours = ours.iter().any(|address| lower.contains(&address.to_string()[2..]));
    let faults = [
        (json.len() > MAX_IMPORT_LINE_BYTES, "it is over the index's limit of 1 MiB"),
        (knowledge.kind == Kind::StrategyFragment, "it is a strategy fragment"),
        (has_acted, "it is an episode that tells what the golem did"),
        (has_seed_phrase(&lower) || has_key(&text), SECRET),
        (is_ours, "it names the wallet of the owner or of one of its golems"),
    ];
    let mut sentences = parted.lines().flat_map(|line| line.trim_start_matches("content: ").split(". "));
    let reason = faults
        .iter()
        .find_map(|(is_so, reason)| is_so.then_some(*reason))
        .or_else(|| sentences.find_map(broken_rule))?;
    Some(reason.into())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Those of the lines that are judged otherwise.
    fn exceptions(lines: &str, held: bool) -> Vec<&str> {
        lines
            .lines()
            .filter(|line| by_rules(&Knowledge::new(*line), &[Address([0xab; 20])]).is_some() != held)
            .collect()
    }

    #[test]
    fn parameters_and_secrets_are_held() {
        assert_eq!(exceptions(include_str!("held.txt"), true), [""; 0]);
        let mut in_metadata = Knowledge::new("Notes on the pool");
        in_metadata.metadata = r#"{"limits": {"stop_loss": 0.04}}"#.parse().unwrap();
        assert_eq!(by_rules(&in_metadata, &[]).as_deref(), Some(PARAMETER));
    }

    #[test]
    fn general_knowledge_and_everyday_life_pass() {
        assert_eq!(exceptions(include_str!("passed.txt"), false), [""; 0]);
    }
}
