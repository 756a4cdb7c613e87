//! The filters, and the commands that set them.

use std::{collections::BTreeSet, fmt::Display, time::Duration};

use shared_proto::{
    grimoire::Status,
    life::{Emotion, label},
    time::{Timestamp, days},
};

use super::{Card, Category};
use crate::error::{Error, Result};

const COMMANDS: &str = ":type, :conf, :since, :between, :emotion, :domain, :status, :filter and :clear";
/// Each band's name, and the confidence from which it holds.
const BANDS: [(&str, f64); 3] = [("low", 0.0), ("medium", 0.3), ("high", 0.6)];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Period {
    /// In hours.
    Last(u32),
    Since(Timestamp),
    /// The starts of the first day and of the last.
    Between(Timestamp, Timestamp),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Feeling {
    /// Any emotion that has a name.
    Felt,
    Flashbulb,
    Named(Emotion),
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Filter {
    /// With none, all.
    pub categories: BTreeSet<Category>,
    pub feeling: Option<Feeling>,
    /// A place in `BANDS`.
    band: Option<usize>,
    period: Option<Period>,
    domain: Option<String>,
    status: Option<Status>,
}

fn takes(name: &str, what: impl Display) -> Error {
    Error::invalid(format!(":{name} takes {what}"))
}

fn day(text: &str) -> Option<Timestamp> {
    format!("{text}T00:00:00Z").parse().ok().filter(|day: &Timestamp| day.day() == text)
}

fn categories(list: &str) -> Option<BTreeSet<Category>> {
    let find = |word: &str| {
        Category::ALL.into_iter().find(|it| it.name() == word || it.name().strip_suffix('s') == Some(word))
    };
    let words = list.split([',', ' ']).filter(|word| !word.is_empty());
    words.map(find).collect::<Option<BTreeSet<_>>>().filter(|all| !all.is_empty())
}

fn since(text: &str) -> Option<Period> {
    let hours = |unit, each: u32| text.strip_suffix(unit)?.trim_end().parse::<u32>().ok()?.checked_mul(each);
    hours('h', 1)
        .or(hours('d', 24))
        .filter(|hours| *hours > 0)
        .map(Period::Last)
        .or(day(text).map(Period::Since))
}

fn between(text: &str) -> Option<Period> {
    let (first, last) = text.split_once(' ')?;
    let (first, last) = (day(first)?, day(last.trim_start())?);
    (first <= last).then_some(Period::Between(first, last))
}

fn feeling(text: &str) -> Option<Feeling> {
    if text == "flashbulb" { Some(Feeling::Flashbulb) } else { text.parse().ok().map(Feeling::Named) }
}

fn listed(words: &[impl Display]) -> String {
    words.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
}

impl Filter {
    /// Goes from all categories to each in turn, and back to all.
    pub fn cycle(&mut self, forwards: bool) {
        let stops = Category::ALL.len() + 1;
        let next = match Vec::from_iter(&self.categories)[..] {
            [] if forwards => 1,
            [] => stops - 1,
            [only] => (*only as usize + if forwards { 2 } else { stops }) % stops,
            _ => 0,
        };
        self.categories = next.checked_sub(1).map(|at| Category::ALL[at]).into_iter().collect();
    }

    /// Carries out a command, such as `:conf high`, or else changes nothing.
    pub fn obey(&mut self, command: &str) -> Result<()> {
        let command = command.trim().trim_start_matches(':').trim_start().to_lowercase();
        match command.split_once(char::is_whitespace).unwrap_or((&command, "")) {
            ("clear", "") => *self = Self::default(),
            ("clear", _) => return Err(takes("clear", "nothing; `:conf any` and the like clear one filter")),
            ("filter", pair) => {
                let (name, value) =
                    pair.split_once('=').ok_or_else(|| takes("filter", "NAME=VALUE, as in domain=swaps"))?;
                self.set(name.trim(), value.trim())?;
            }
            (name, value) => self.set(name, value.trim())?,
        }
        Ok(())
    }

    fn set(&mut self, name: &str, value: &str) -> Result<()> {
        fn read<T>(value: &str, parse: impl Fn(&str) -> Option<T>, refusal: Error) -> Result<Option<T>> {
            if matches!(value, "any" | "all") { Ok(None) } else { parse(value).map(Some).ok_or(refusal) }
        }
        let takes = |what: &str| takes(name, what);
        match name {
            "type" => {
                let what = format!("any of {}", listed(&Category::ALL.map(Category::name)));
                self.categories = read(value, categories, takes(&what))?.unwrap_or_default();
            }
            "conf" => {
                let band = |word: &str| BANDS.iter().position(|(name, _)| *name == word);
                self.band = read(value, band, takes("low, medium, high or any"))?;
            }
            "since" => {
                self.period = read(value, since, takes("hours, days or a date, as in 24h, 7d or 2026-03-09"))?
            }
            "between" => {
                self.period = read(value, between, takes("two dates in order, as in 2026-03-01 2026-03-09"))?
            }
            "emotion" => {
                self.feeling = read(value, feeling, takes(&format!("{} or flashbulb", listed(Emotion::ALL))))?
            }
            "domain" => {
                let domain = |text: &str| Some(label(text)).filter(|it| !it.is_empty());
                self.domain = read(value, domain, takes("a domain's name, or any"))?;
            }
            "status" => {
                self.status =
                    read(value, |word| word.parse().ok(), takes(&format!("{} or any", listed(Status::ALL))))?
            }
            _ => return Err(Error::invalid(format!("there is no :{name}, only {COMMANDS}"))),
        }
        Ok(())
    }

    pub(super) fn has_category(&self, category: Category) -> bool {
        self.categories.is_empty() || self.categories.contains(&category)
    }

    /// Whatever its category.
    pub(super) fn admits(&self, card: &Card, now: Timestamp) -> bool {
        let is_within = |period| match period {
            Period::Last(hours) => card.at >= now - Duration::from_secs(3_600) * hours,
            Period::Since(first) => card.at >= first,
            Period::Between(first, last) => card.at >= first && card.at < last + days(1),
        };
        let is_felt = |feeling| match feeling {
            Feeling::Felt => card.emotion.is_some(),
            Feeling::Flashbulb => card.is_flashbulb(),
            Feeling::Named(emotion) => card.emotion == Some(emotion),
        };
        self.band
            .is_none_or(|band| BANDS.iter().rposition(|(_, from)| card.confidence >= *from) == Some(band))
            && self.period.is_none_or(is_within)
            && self.feeling.is_none_or(is_felt)
            && self.domain.as_ref().is_none_or(|domain| *domain == card.domain_label)
            && self.status.is_none_or(|status| status == card.status)
    }

    /// Those in force but the categories, each as the command that sets it.
    pub fn commands(&self) -> Vec<String> {
        let period = |period| match period {
            Period::Last(hours) if hours > 24 && hours % 24 == 0 => format!("since {}d", hours / 24),
            Period::Last(hours) => format!("since {hours}h"),
            Period::Since(first) => format!("since {}", first.day()),
            Period::Between(first, last) => format!("between {} {}", first.day(), last.day()),
        };
        let feeling = |feeling| match feeling {
            Feeling::Felt => None,
            Feeling::Flashbulb => Some("emotion flashbulb".into()),
            Feeling::Named(emotion) => Some(format!("emotion {emotion}")),
        };
        let commands = [
            self.band.map(|band| format!("conf {}", BANDS[band].0)),
            self.period.map(period),
            self.feeling.and_then(feeling),
            self.domain.as_ref().map(|domain| format!("domain {domain}")),
            self.status.map(|status| format!("status {status}")),
        ];
        commands.into_iter().flatten().map(|command| format!(":{command}")).collect()
    }
}
