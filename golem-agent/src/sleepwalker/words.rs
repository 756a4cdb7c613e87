//! Figures and pools, as an artifact words them.

use alloy_primitives::Address;

use crate::chain::{Pool, Token};

/// To four figures, or to the unit.
pub fn number(value: f64) -> String {
    let size = value.abs();
    if size >= 1e13 || (size < 1e-4 && size > 0.0) || !size.is_finite() {
        return format!("{value:.3e}");
    } else if size >= 1_000.0 {
        return format!(
            "{}{}",
            if value < 0.0 { "-" } else { "" },
            indicatif::HumanCount(size.round() as u64)
        );
    }
    let digits = format!("{:.*}", (3.0 - size.log10().floor()).clamp(1.0, 8.0) as usize, value + 0.0);
    digits.trim_end_matches('0').trim_end_matches('.').into()
}

pub fn percent(share: f64) -> String {
    format!("{}%", number(significant(share * 100.0, 3)))
}

/// For a figure in JSON.
pub fn significant(value: f64, figures: usize) -> f64 {
    format!("{value:.*e}", figures - 1).parse().unwrap_or(value)
}

pub fn counted(count: usize, one: &str) -> String {
    format!(
        "{} {one}{}",
        number(count as f64),
        if count == 1 {
            ""
        } else if one.ends_with("ch") {
            "es"
        } else {
            "s"
        }
    )
}

/// Of Unix seconds, to the minute.
pub fn moment(time: u64) -> String {
    format!(
        "{} {:02}:{:02} UTC",
        shared_proto::time::Timestamp::from_seconds(time).day(),
        time / 3_600 % 24,
        time / 60 % 60
    )
}

/// A stranger's text: its start, on one line.
pub fn quoted(text: &str) -> String {
    let line = text
        .lines()
        .map(|line| line.trim_start_matches('#').trim())
        .find(|line| !line.is_empty())
        .unwrap_or_default();
    format!("“{:.120}”", shared_proto::printable(&format!("{line:.120}")).replace(['\t', '“', '”'], " "))
}

pub fn amount(token: Option<&Token>, raw: f64) -> String {
    token.map_or_else(
        || format!("{} raw units", number(raw)),
        |token| format!("{} {}", number(token.whole(raw)), token.symbol),
    )
}

impl Pool {
    pub fn symbol(&self, side: usize) -> String {
        self.tokens.as_ref().map_or_else(|| format!("token{side}"), |tokens| tokens[side].symbol.clone())
    }

    pub fn amount(&self, side: usize, raw: f64) -> String {
        match &self.tokens {
            Some(tokens) => amount(Some(&tokens[side]), raw),
            None => format!("{} raw token{side}", number(raw)),
        }
    }

    /// Of raw units of the quote token.
    pub fn worth(&self, raw: f64) -> String {
        self.amount(self.quote(), raw)
    }

    /// In whole tokens, where their decimals are known.
    pub fn whole_price(&self, price: f64) -> f64 {
        self.tokens
            .as_ref()
            .map_or(price, |tokens| tokens[self.quote()].whole(price) / tokens[1 - self.quote()].whole(1.0))
    }

    pub fn price(&self, price: f64) -> String {
        format!(
            "{} {}{} per {}",
            number(self.whole_price(price)),
            if self.tokens.is_some() { "" } else { "raw " },
            self.symbol(self.quote()),
            self.symbol(1 - self.quote())
        )
    }

    /// Such as "Uniswap V3 USDC/WETH 0.05%".
    pub fn name(&self, address: Address) -> String {
        let pair = if self.tokens.is_some() {
            format!("{}/{}", self.symbol(0), self.symbol(1))
        } else {
            format!("pool {}", &format!("{address:#x}")[..10])
        };
        match (self.concentrated(), self.fee) {
            (Some(_), Some(fee)) => format!("Uniswap V3 {pair} {}", percent(f64::from(fee) / 1e6)),
            (Some(_), None) => format!("Uniswap V3 {pair}"),
            (None, _) => format!("Uniswap V2 {pair}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_keeps_four_figures() {
        assert_eq!(
            [0.0, 0.049_991, 100.0, -2_250.31, 1.5e18].map(number),
            ["0", "0.04999", "100", "-2,250", "1.500e18"]
        );
    }
}
