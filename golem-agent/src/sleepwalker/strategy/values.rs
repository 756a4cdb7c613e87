//! The values in `STRATEGY.md`, however people type them: numbers, periods, thresholds, prices and names.

use std::sync::LazyLock;

use regex::Regex;
use shared_proto::{
    life::{ArtifactKind, Field, label},
    market::{MAX_PRICE, MIN_PRICE},
    money::Usdc,
};

use crate::error::{Error, Result};

/// In seconds.
const DELTA: u64 = 900;
const LONGEST: u64 = 30 * 86_400;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Every {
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

static FIGURE: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"-?[.,]?\d[\d.,_]*").expect("it is valid"));

pub fn unfit(what: &str, given: &str) -> Error {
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

pub fn whole(value: &str, most: u64) -> Result<u64> {
    let number = figure(value, true)?.0.and_then(|number| number.parse().ok());
    number
        .filter(|number| *number <= most)
        .ok_or_else(|| unfit(&format!("a whole number up to {most}"), value))
}

pub fn every(value: &str) -> Result<Every> {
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

pub fn threshold(value: &str) -> Result<f64> {
    let (number, words) = figure(value, false)?;
    let share = number
        .and_then(|number| number.parse::<f64>().ok())
        .map(|it| if words.contains('%') || words.contains("cent") { it / 100.0 } else { it });
    share
        .filter(|share| (0.0..=1.0).contains(share) && !words.contains(['<', '≤']))
        .ok_or_else(|| unfit("a least confidence, such as 0.65 or 65%", value))
}

/// `is_micro` if the heading says that the prices are in millionths.
pub fn price(value: &str, is_micro: bool) -> Result<Price> {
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

pub fn field(name: &str) -> Result<Field> {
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

pub fn kind(name: &str) -> Result<ArtifactKind> {
    Ok(name.replace("studies", "study").trim_end_matches('s').parse()?)
}
