//! `STRATEGY.md`: what a Sleepwalker watches, how often it looks, and what it sells. It forgives how people type.

use std::{collections::BTreeMap, path::Path, sync::LazyLock};

use alloy_primitives::Address;
use regex::Regex;
use shared_proto::{
    grimoire::Regime,
    life::{ArtifactKind, Field, label},
    limits::MAX_TEXT_BYTES,
    market::{MAX_PRICE, MIN_PRICE},
    money::Usdc,
};

use crate::{
    chain::Token,
    error::{AtPath, Error, Result},
    home::text,
};

pub const TEMPLATE: &str = include_str!("STRATEGY.md");
const MAX_WATCHED: usize = 200;
/// In seconds.
const DELTA: u64 = 900;
const LONGEST: u64 = 30 * 86_400;

#[derive(Debug, Clone, Copy, PartialEq)]
enum Every {
    /// Ticks of 60 seconds: 30 in a volatile market and 120 in a calm one.
    Theta(u64),
    Seconds(u64),
    Never,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Price {
    Of(Usdc),
    /// For Lethe.
    Free,
    NotForSale,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Strategy {
    /// Each with what its owner calls it.
    pub watched: Vec<(Address, String)>,
    domains: Option<Vec<Field>>,
    schedule: BTreeMap<Field, Every>,
    thresholds: BTreeMap<ArtifactKind, f64>,
    prices: BTreeMap<ArtifactKind, Price>,
    /// In seconds: what figures are summed over.
    pub window: u64,
    pub confirmations: u64,
    pub from_block: Option<u64>,
    pub listings_a_day: u64,
}

static ADDRESS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?i)\b0x[0-9a-z]*").expect("it is valid"));
static TOKENS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)(\w+) ?/ ?(\w+)\b.*\bdecimals\W*(\d{1,2}) ?[/,] ?(\d{1,2})\b").expect("it is valid")
});
static FIGURE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"-?[.,]?\d[\d.,_]*").expect("it is valid"));

fn unfit(what: &str, given: &str) -> Error {
    Error::invalid(format!("{:?} is not {what}", format!("{given:.60}")))
}

/// The one number in a text, with a point for its decimals, and the words around it.
fn figure(value: &str, is_whole: bool) -> Result<(Option<String>, String)> {
    let found: Vec<_> = FIGURE
        .find_iter(value)
        .map(|found| found.as_str().trim_end_matches([',', '.']).replace('_', ""))
        .collect();
    let words = FIGURE.replace(value, " ").to_lowercase();
    let number = match &found[..] {
        [] => return Ok((None, words)),
        [number] => number,
        _ => return Err(unfit("one number", value)),
    };
    let is_grouped = number.contains(',')
        && number.split(',').skip(1).all(|group| group.len() == 3)
        && !number.starts_with(['0', ',']);
    if is_grouped && !is_whole {
        return Err(Error::invalid(format!(
            "{number} could be read two ways; write it with a point, or with no comma"
        )));
    }
    let number = number.replace(',', if is_grouped { "" } else { "." });
    Ok((Some(if number.starts_with('.') { format!("0{number}") } else { number }), words))
}

fn whole(value: &str, most: u64) -> Result<u64> {
    let number = figure(value, true)?.0.and_then(|number| number.parse().ok());
    number
        .filter(|number| *number <= most)
        .ok_or_else(|| unfit(&format!("a whole number up to {most}"), value))
}

fn every(value: &str) -> Result<Every> {
    let (number, words) = figure(value, false)?;
    let count = number
        .map_or(Some(1.0), |number| number.parse::<f64>().ok())
        .filter(|count| *count > 0.0)
        .unwrap_or(f64::INFINITY);
    let words: Vec<_> = words
        .split(|c: char| !c.is_alphabetic())
        .filter(|word| !["", "every", "each", "once", "a", "an", "per", "tick", "ticks"].contains(word))
        .collect();
    let seconds = match words[..] {
        ["never" | "off" | "disabled" | "none"] => return Ok(Every::Never),
        [] | ["theta" | "θ"]
            if count.fract() == 0.0
                && count <= 1e4
                && (!words.is_empty() || value.to_lowercase().contains("tick")) =>
        {
            return Ok(Every::Theta(count as u64));
        }
        ["delta" | "δ"] => DELTA,
        ["s" | "sec" | "secs" | "second" | "seconds"] => 1,
        ["m" | "min" | "mins" | "minute" | "minutes"] => 60,
        ["h" | "hr" | "hrs" | "hour" | "hours" | "hourly"] => 3_600,
        ["d" | "day" | "days" | "daily"] => 86_400,
        ["w" | "week" | "weeks" | "weekly"] => 7 * 86_400,
        _ => 0,
    };
    let seconds = Some(seconds as f64 * count).filter(|seconds| (1.0..=LONGEST as f64).contains(seconds));
    seconds.map(|it| Every::Seconds(it as u64)).ok_or_else(|| {
        unfit("a period of up to 30 days, such as `every 5 theta ticks`, `10 minutes` or `never`", value)
    })
}

fn threshold(value: &str) -> Result<f64> {
    let (number, words) = figure(value, false)?;
    let share = number
        .and_then(|number| number.parse::<f64>().ok())
        .map(|it| if words.contains('%') || words.contains("cent") { it / 100.0 } else { it });
    share
        .filter(|share| (0.0..=1.0).contains(share) && !words.contains(['<', '≤']))
        .ok_or_else(|| unfit("a least confidence, such as 0.65 or 65%", value))
}

/// `is_micro` if the heading says that the prices are in millionths.
fn price(value: &str, is_micro: bool) -> Result<Price> {
    let words = label(value);
    let says_micro = words.contains("micro") || words.contains('μ');
    let is_micro = says_micro || (is_micro && !words.contains("usd") && !words.contains(['$', '.']));
    let (number, words) = figure(value, is_micro)?;
    let rest = ["microusdc", "micro-usdc", "micro", "µ", "μ", "usdc", "usd", "$", "per access", "each"]
        .iter()
        .fold(words, |rest, word| rest.replace(word, ""));
    let amount = match (number, rest.trim_matches([' ', '.'])) {
        (None, "free") => return Ok(Price::Free),
        (None, "off" | "never" | "none" | "not for sale") => return Ok(Price::NotForSale),
        (Some(number), "") => {
            if is_micro {
                Usdc::parse_micros(&number).ok()
            } else {
                number.parse().ok()
            }
        }
        _ => None,
    };
    let amount = amount.filter(|amount| (MIN_PRICE..=MAX_PRICE).contains(amount));
    amount.map(Price::Of).ok_or_else(|| {
        unfit(&format!("a price from {MIN_PRICE} to {MAX_PRICE} USDC, `free` or `off`"), value)
    })
}

fn field(name: &str) -> Result<Field> {
    let starts = [
        ("liquidity", Field::Liquidity),
        ("mev", Field::Mev),
        ("protocol", Field::Safety),
        ("safety", Field::Safety),
        ("agent", Field::Agents),
        ("governance", Field::Governance),
    ];
    starts
        .iter()
        .find(|(start, _)| label(name).starts_with(start))
        .map_or_else(|| Ok(name.parse()?), |(_, field)| Ok(*field))
}

fn kind(name: &str) -> Result<ArtifactKind> {
    Ok(name.replace("studies", "study").trim_end_matches('s').parse()?)
}

impl Strategy {
    /// With no file, all is as in the template.
    pub fn load(path: &Path) -> Result<Self> {
        let mut strategy = Self::default();
        strategy.read(TEMPLATE)?;
        if path.exists() {
            strategy.read(&text::read(path, MAX_TEXT_BYTES)?).at(path)?;
        }
        Ok(strategy)
    }

    fn read(&mut self, text: &str) -> Result<()> {
        let (mut heading, mut in_comment) = (String::new(), false);
        let lines: Vec<_> = text.lines().flat_map(|line| line.split('\r')).collect();
        let is_rule = |line: &str| line.contains("--") && line.chars().all(|c| "|-: ".contains(c));
        for (at, line) in lines.iter().enumerate() {
            let (visible, comment) = if in_comment {
                ("", Some(*line))
            } else {
                line.split_once("<!--").map_or((*line, None), |(visible, rest)| (visible, Some(rest)))
            };
            in_comment = comment.is_some_and(|comment| !comment.contains("-->"));
            let line = visible.replace(['*', '`', '"'], "").split_whitespace().collect::<Vec<_>>().join(" ");
            let is_tables_head = line.starts_with('|') && lines.get(at + 1).is_some_and(|next| is_rule(next));
            if line.starts_with('#') {
                heading = label(line.trim_start_matches('#'));
            } else if !(line.starts_with('>') || is_rule(&line) || is_tables_head) {
                self.take(&heading, line.trim_start_matches(['-', '+', '•', '–', '|', ' ']))
                    .map_err(|error| error.about(format!("line {}", at + 1)))?;
            }
        }
        Ok(())
    }

    fn watch(&mut self, line: &str) -> Result<()> {
        let name = ADDRESS.replace_all(line, "");
        let name = name.trim_matches(|c: char| !c.is_alphanumeric() && c != '%');
        for found in ADDRESS.find_iter(line) {
            let address = found
                .as_str()
                .to_lowercase()
                .parse()
                .map_err(|_| unfit("an address of 40 hex digits", found.as_str()))?;
            if self.watched.iter().all(|(known, _)| *known != address) {
                self.watched.push((address, format!("{name:.60}")));
            }
        }
        if self.watched.len() > MAX_WATCHED {
            Err(Error::invalid(format!("it lists over {MAX_WATCHED} contracts")))
        } else {
            Ok(())
        }
    }

    /// A line that sets nothing is prose, and so is all under a heading that it does not know.
    fn take(&mut self, heading: &str, line: &str) -> Result<()> {
        let is = |words: &[&str]| words.iter().any(|word| heading.contains(word));
        if is(&["watch", "contract", "pools"]) {
            return self.watch(line);
        }
        let line = line.split(" #").next().unwrap_or_default();
        let Some(at) = line.find([':', '=', '|', '>', '≥']) else {
            let names_one = line
                .split(' ')
                .next()
                .is_some_and(|first| kind(&label(first)).is_ok() || field(first).is_ok());
            let is_setting =
                names_one && line.split(' ').count() <= 6 && is(&["schedule", "threshold", "pric"]);
            return if is_setting {
                Err(Error::invalid("put a colon between the name and its value"))
            } else {
                Ok(())
            };
        };
        let (name, value) = (
            label(line[..at].trim_start_matches(|c: char| c.is_ascii_digit() || ".) ".contains(c))),
            &line[at..],
        );
        let value = value.split('(').next().unwrap_or_default().trim_matches([':', '=', '|', '>', '≥', ' ']);
        match &*name {
            _ if value.is_empty() || name == "note" || name.split(' ').count() > 4 => {}
            "window" => {
                let Every::Seconds(seconds @ 600..) = every(value)? else {
                    return Err(unfit("a window of 10 minutes to 30 days", value));
                };
                self.window = seconds;
            }
            "confirmations" => self.confirmations = whole(value, 1_000)?,
            "from block" | "start block" => self.from_block = Some(whole(value, 1 << 36)?),
            "listings a day" | "listings per day" => self.listings_a_day = whole(value, 1_000)?,
            "domains" => {
                let names = value
                    .trim_matches(['[', ']'])
                    .split([',', ';'])
                    .map(|name| name.trim_matches([' ', '\'']));
                self.domains = Some(names.filter(|name| !name.is_empty()).map(field).collect::<Result<_>>()?);
            }
            "phenotype" => {}
            "styx namespace" if label(value).starts_with("market:{golem") => {}
            "styx namespace" => {
                return Err(unfit("market:{golem_id}, the only place where a Sleepwalker sells", value));
            }
            _ if is(&["schedule"]) => {
                self.schedule.insert(field(&name)?, every(value)?);
            }
            _ if is(&["threshold"]) => {
                self.thresholds.insert(kind(&name)?, threshold(value)?);
            }
            _ if is(&["pric"])
                && kind(&name)? == ArtifactKind::StrategyFragment
                && label(value) == "free" =>
            {
                return Err(Error::invalid("Lethe takes no strategy fragment; give a price, or `off`"));
            }
            _ if is(&["pric"]) => {
                self.prices.insert(kind(&name)?, price(value, heading.contains("micro"))?);
            }
            _ if is(&["chain", "identity"]) => {
                return Err(unfit(
                    "a setting; use domains, window, confirmations, from block or listings a day",
                    &name,
                ));
            }
            _ if kind(&name).is_ok() || ADDRESS.is_match(line) => {
                return Err(Error::invalid("it belongs under the heading Watch, Thresholds or Prices"));
            }
            _ => {}
        }
        Ok(())
    }

    /// For a recording, which does not name them: those of each pool that is listed as `GEM/USDC, decimals 18/6`.
    pub fn tokens(&self) -> impl Iterator<Item = (Address, [Token; 2])> {
        self.watched.iter().filter_map(|(pool, name)| {
            let (_, [first, second, a, b]) = TOKENS.captures(name)?.extract();
            Some((
                *pool,
                [
                    Token::new(Address::ZERO, first, a.parse().ok()?),
                    Token::new(Address::ZERO, second, b.parse().ok()?),
                ],
            ))
        })
    }

    pub fn studies(&self, field: Field) -> bool {
        self.period(field, None).is_some()
    }

    /// Between two of its surveys, in seconds of the chain's time.
    pub fn period(&self, field: Field, regime: Option<Regime>) -> Option<u64> {
        let theta = match regime {
            Some(Regime::Crisis | Regime::HighVol) => 30,
            Some(Regime::LowVol) => 120,
            _ => 60,
        };
        match self
            .schedule
            .get(&field)
            .filter(|_| self.domains.as_ref().is_none_or(|domains| domains.contains(&field)))?
        {
            Every::Theta(ticks) => Some(ticks * theta),
            Every::Seconds(seconds) => Some(*seconds),
            Every::Never => None,
        }
    }

    pub fn threshold(&self, kind: ArtifactKind) -> f64 {
        self.thresholds.get(&kind).copied().unwrap_or(1.0)
    }

    pub fn price(&self, kind: ArtifactKind) -> Price {
        self.prices.get(&kind).copied().unwrap_or(Price::NotForSale)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Strategy> {
        let mut strategy = Strategy::default();
        strategy.read(TEMPLATE).and_then(|()| strategy.read(text)).map(|()| strategy)
    }

    #[test]
    fn each_way_of_typing_a_setting_gives_the_same() {
        for (heading, ways) in [
            (
                "Publish Thresholds",
                &[
                    "- causal_link: confidence >= 0.80",
                    "* **Causal Links** = 80 %",
                    "causal-link ≥ 0,8",
                    "| Kind | Least |\n|---|---|\n| causal link | .8 |",
                ][..],
            ),
            ("Identity", &["domains: [mev-hazard]\nstyx_namespace: market:{golem_id}", "Domains = MEV"]),
            (
                "SCHEDULE",
                &["- MEV hazard mapping: every 5 theta ticks (regime-dependent)", "1. mev = 5 ticks"],
            ),
            (
                "Schedule",
                &[
                    "Governance drift: every 2 delta ticks",
                    "governance: 30m",
                    "Governance:\u{a0}0,5 hours # enough",
                ],
            ),
            (
                "Pricing (microUSDC per access)",
                &["warning: 3,000", "Warnings: $0.003", "warning: 0,003 USDC", "warning: 3000 microUSDC"],
            ),
        ] {
            let all: Vec<_> =
                ways.iter().map(|way| read(&format!("## {heading}\r\n\r\n{way}\r\n")).unwrap()).collect();
            assert!(all.iter().all(|it| *it == all[0] && *it != read("").unwrap()), "{ways:?}");
        }
    }

    #[test]
    fn what_is_wrong_or_ambiguous_is_named_by_its_line() {
        for (text, words) in [
            ("## Prices\nwarning: 2,000", "two ways"),
            ("## Prices\nwarnnig: 0.01", "warnnig"),
            ("## Prices\nwarning: 5 cents", "not a price"),
            ("## Thresholds\ninsight: 65", "65%"),
            ("## Thresholds\ninsight 0.7", "colon"),
            ("## Schedule\nmev: 5", "not a period"),
            ("## Watch\n- 0x88e6a0c2", "40 hex digits"),
            ("## Identity\nstyx_namespace: market:bo", "only place"),
            ("## Notes\nwarning: 0.9", "belongs under"),
        ] {
            let error = read(text).unwrap_err().to_string();
            assert!(error.starts_with("line 2") && error.contains(words), "{error}");
        }
    }
}
