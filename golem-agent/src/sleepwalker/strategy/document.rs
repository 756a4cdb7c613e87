//! Reading `STRATEGY.md`: its headings, lists and tables, and what each line sets.

use std::sync::LazyLock;

use regex::Regex;
use shared_proto::life::{ArtifactKind, label};

use super::{
    Strategy,
    values::{Every, every, field, kind, price, threshold, unfit, whole},
};
use crate::error::{Error, Result};

const MAX_WATCHED: usize = 200;

static ADDRESS: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?i)\b0x[0-9a-z]*").expect("it is valid"));

impl Strategy {
    pub(super) fn read(&mut self, text: &str) -> Result<()> {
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
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sleepwalker::TEMPLATE;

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
