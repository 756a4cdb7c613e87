//! How much searching a prompt is worth, by rules.

use shared_proto::api::Route;

/// States of an agent in which it only looks, and in which it weighs things up.
const IDLE_STATES: &[&str] = &["sensing"];
const WEIGHING_STATES: &[&str] = &["deciding", "planning", "reflecting", "dreaming", "recovering"];
/// Words of a question that memory can bear on.
const WEIGHING: &[&str] = &[
    "why",
    "should",
    "whether",
    "risk",
    "risks",
    "risky",
    "safe",
    "strategy",
    "compare",
    "decide",
    "plan",
    "explain",
    "rebalance",
    "lesson",
    "lessons",
];
const HABITUAL: &[&str] =
    &["when", "usually", "typically", "cheapest", "best", "ever", "before", "learned", "history", "remember"];
/// Phrases of a question that only the chain can answer.
const OPERATIONAL: &[&str] = &[
    "estimate gas",
    "estimate the gas",
    "gas estimate",
    "gas estimation",
    "current gas",
    "the gas price now",
    "check balance",
    "check the balance",
    "balance check",
    "my balance",
    "wallet balance",
    "block number",
    "latest block",
    "next nonce",
    "transaction status",
];
/// In words: the longest that is taken as operational, and the longest that is taken as light.
const MAX_OPERATIONAL: usize = 12;
const MAX_LIGHT: usize = 40;

pub fn route(query: &str, state: Option<&str>) -> Route {
    let (query, state) = (query.to_lowercase(), state.unwrap_or_default().trim().to_lowercase());
    let words: Vec<_> = query.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    let (has, spaced) =
        (|list: &[&str]| words.iter().any(|word| list.contains(word)), format!(" {} ", words.join(" ")));
    let is_operational = words.len() <= MAX_OPERATIONAL
        && !has(HABITUAL)
        && OPERATIONAL.iter().any(|phrase| spaced.contains(&format!(" {phrase} ")));
    if words.is_empty() || IDLE_STATES.contains(&&*state) {
        Route::Skip
    } else if has(WEIGHING) || words.len() > MAX_LIGHT || WEIGHING_STATES.contains(&&*state) {
        Route::Full
    } else if is_operational {
        Route::Skip
    } else {
        Route::Light
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_memory_cannot_help_is_skipped() {
        for (query, state, expected) in [
            ("Estimate gas for this swap", None, Route::Skip),
            ("What's my balance?", None, Route::Skip),
            ("Is the pool safe?", Some("SENSING"), Route::Skip),
            ("When is the gas price lowest?", None, Route::Light),
            ("What is the balance of power in the DAO?", None, Route::Light),
            ("手续费", None, Route::Light),
            ("Should I check the balance of the pool first?", None, Route::Full),
            ("ETH/USDC", Some("deciding"), Route::Full),
        ] {
            assert_eq!(route(query, state), expected, "{query}");
        }
    }
}
