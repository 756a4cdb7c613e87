//! Whose figures a sentence gives. They stay only where something in it says that they are the market's.

use std::ops::Range;

use super::{
    names,
    prose::{self, ONLOOKER, Sentence, pattern},
};

pattern!(
    /// Enough by itself to make a sentence one of strategy.
    STRATEGY = r"(?i)stop[ _-]?(loss|out|at)|take[ _-]?profit|trailing[ _-]stop|\b(cfg|config|params|settings|rule|policy|strategy|strat|setup|recipe|playbook|mandate|plan|schedule|signal|trigger)s?( \w+){0,2} ?[:={]|",
    r"z-?score|\bkelly\b|sweet spot|works? best|backtest|\btuned\b|\bin-house\b|\bhouse rule|proprietary|\b(private|internal|secret|custom|winning) (\w+ )?(target|threshold|rule|limit|trigger|band|range|model|signal|param\w*|setting\w*|schedule|cutoff|cap)|",
    r"\b(entry|exit|rebalanc\w+|recent(er|re)\w*|harvest|deleverag\w+|unwind|hedge)[ _-](signal|trigger|threshold|rule|band|cadence|interval|ratio|price)|\x22(rule|strategy|trigger)\x22|\bcut-?off\b|\btarget[ _-](mix|alloc|split|ltv|hf|health|leverage|weight|ratio|range)|",
    r"(stop|max|min|target|threshold|trigger|cooldown|leverage|lev|band|width|range|lower|upper|size|weight|alloc|slippage|rebalance|interval|entry|exit|floor|ceiling|\bhf|\bsl|\btp)\w* ?= ?\S"
);
pattern!(
    /// An order, or a deed with its doer left out.
    DEED = r"(?i)(^\W*|[:;] |(, |\b)(so|then) )((always|only|never|just|still|now|currently|been|auto)[ -])*",
    r"(buy|sell|enter|exit|rebalance|recent(er|re)|re-?range|keep|sit|yank|set|loop|lever|delever(age)?|harvest|compound (every|daily|weekly|only|when|at)|rotate|cap (\w+ ){0,2}at|size|allocate|withdraw|repay|unwind|hedge|claim|bid|submit|pull|dump|widen|top up|",
    r"(open|close|hold|run|use|go|stay|borrow|deposit|vote) (a|an|the|at|with|risk|long|short|under|below|above|up to|only|when|if|\d\S*)|",
    r"bought|sold|entered|exited|rebalanced|kept|looped|levered|harvested|rotated|allocated|withdrew|repaid|unwound|hedged|claimed|pulled|dumped|opened|closed|held|ran|went|borrowed|deposited|supplied|staked|parked|lent|locked|",
    r"bridged \$?\d\S*|minted|swapped|moved|added|put|lost|made|earned|started|ended|died|liquidated|got|sitting|holding|running|keeping|farming|providing|lp['’]?(d|ed|ing)|aped|delegated|voted|left|down|up)\b"
);
pattern!(
    /// It tells of a holding, whoever's.
    HOLDING = r"(?i)\b(pos|qty|amt|position|positions|portfolio|holdings|balance|bal|pnl|p&l|nav|equity|bankroll|stack|bag|exposure|notional|principal|net worth|runway|budget)\b|\b(collateral|debt|supplied|borrowed|deposit|deposited|amount|size|staked|stake|value) ?[=:]"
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

pattern!(
    /// A deed or a habit, told with no doer.
    PRACTICE = r"(?i)\b(is|are|was|were|gets?|got|be|been|stays?) (\w+ly |only |always |then |now |all )?(unwound|dumped|pulled|moved|parked|held back|kept|set (at|to)|corrected|rebalanced|recent(e?re|er)d|harvested|compounded|",
    r"sold|bought|closed|opened|cut|trimmed|hedged|topped up|swept|ignored|skipped|sized|split|placed|deployed into|supplied|rotated|widened|batched|worth it)\b|",
    r"\b(best|better|safer|wise|time) to\b|\btip\b ?(for|:)|\bworth it\b|\bwaits? (for|until)\b|\b(tuning|tightened|loosened|widened|narrowed|settled on|landed on|dialled|dialed)\b|^\W*(never|always|only|do not|don.t) [a-z]+\b[^.]*\b(unless|until|above|below|over|under|more than|less than|when|if)\b|\bnever let\b|\b(from|run) here\b|\bhere (kicks|is|are|stays|runs)\b|",
    r"\b(on|of) the books?\b|\bunder management\b|\b(parked|tolerance|guard|filter|ladder\w*|bids (are|at)|clips?|tranches?|top-?ups?|sleeve|slice|risk-(off|on))\b|\b(went|goes|go|put) (back )?in(to)?\b|\bgone[.,;]|",
    r"\b(compounding|rebalancing|harvesting|deleveraging|claims?|harvests?|rebalances?|entries|exits) (\w+ )?(happens?|runs?|fires?|triggers?|kicks?|starts?|occurs?)\b|\b(came|comes) to\b|\bredeems for\b|",
    r"^\W*(when|whenever|if|once)\b[^.]*[,:] (then )?(yank|pull|sell|buy|exit|enter|open|close|go|move|repay|withdraw|hedge|unwind|rotate|switch|add|cut|trim|halve|stop|pause|widen|harvest|claim)|\b(pushing|routing|swapping|selling|buying|moving|depositing|withdrawing) \$?\d"
);
pattern!(
    /// A log, a table or settings.
    DATA = r"\x22\w+\x22 ?:|^\s*\||^\s*[\w-]+: ?\S+\s*$|\w=\S|^\S+,\S+,\S+\s*$|[<>] ?\d"
);
pattern!(
    /// Just before a figure in those, it makes that the market's.
    MARKET_FIELD = r"(?i)(tvl|vol|volume|ap[ry]|util\w*|block|height|gas|fee|gwei|price|spot|rate|supply|cap|quorum|funding|depth|oi|turnout|tier|peg|chain)\w*\x22? ?[=:] ?\x22?[$~+-]?$"
);
pattern!(
    /// It tells how something works, or what happened to everyone.
    FACT = r"(?i)\b(erc|eip)-?\d|\b(tiers?|spacing|blocks?|epochs?|slots?|gwei|ap[ry]|yields?|rates?|utili[sz]ation|timelock|delay|oracles?|feeds?|votes?|voters?|voting|turnout|pools?|vaults?|contracts?|chains?|mainnet|rollups?|sequencer|bridges?|",
    r"stablecoins?|tokens?|lps?|lenders|keepers|bots|governors?|delegates?|multisig|council|audits?|supply|liquidity|volatility|funding|mempool|transactions?|txs?|calldata|blobs?|",
    r"in theory|for example|by default|maximum|typically|usually|historically|tends?|fell|rose|dropped|spiked|crashed|depeg\w*|passed|permits?|allows?|charges?|takes|lasts?|lasted)\b"
);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Voice {
    /// The author's rule: none of its figures stays.
    Rule,
    /// What the author has or did, or may have: a figure stays only if the words beside it say that it is the market's.
    Own,
    Public,
}

fn tells_of_a_deed(sentence: &Sentence) -> bool {
    sentence.is_about_self() || DEED.is_match(sentence.text) || PRACTICE.is_match(sentence.text)
}

pub fn is_plainly_public(text: &str) -> bool {
    PUBLIC.is_match(text) || names::has_protocol(prose::first_words(text, 3)) || ONLOOKER.is_match(text)
}

/// Each sentence of a note, with its voice.
pub fn voices(text: &str) -> Vec<(Sentence<'_>, Voice)> {
    let sentences = prose::sentences(text);
    let is_personal =
        sentences.iter().any(|sentence| tells_of_a_deed(sentence) || STRATEGY.is_match(sentence.text));
    let is_factual = |text: &str| is_plainly_public(text) || FACT.is_match(text) || names::has_protocol(text);
    // It speaks of its author's strategy, whose figures may stand in another sentence.
    let confides =
        sentences.iter().any(|sentence| sentence.mentions_self() && STRATEGY.is_match(sentence.text));
    let has_facts = sentences.iter().any(|sentence| is_factual(sentence.text));
    let voice = |sentence: &Sentence| {
        let text = sentence.text;
        let is_held = HOLDING.is_match(text) && !STRANGER.is_match(text);
        let is_tuned = TUNING.is_match(text) && is_personal && !is_plainly_public(text);
        let is_unknown = !is_factual(text) && (is_personal || !has_facts);
        match tells_of_a_deed(sentence) {
            _ if STRATEGY.is_match(text) => Voice::Rule,
            true if RULE.is_match(text) => Voice::Rule,
            false if !(confides || is_held || is_tuned || is_unknown || DATA.is_match(text)) => Voice::Public,
            _ => Voice::Own,
        }
    };
    let voices: Vec<_> = sentences.iter().map(voice).collect();
    sentences.into_iter().zip(voices).collect()
}

impl Voice {
    /// Whether the figure at `at` in a sentence of this voice may be published.
    pub fn lets_stay(self, text: &str, at: &Range<usize>) -> bool {
        let (before, after) = (prose::last_words(&text[..at.start], 6), &text[at.end..]);
        match self {
            Self::Rule => false,
            Self::Own => {
                MARKET_BEFORE.is_match(before)
                    || MARKET_FIELD.is_match(before)
                    || MARKET_AFTER.is_match(after)
            }
            Self::Public => true,
        }
    }
}
