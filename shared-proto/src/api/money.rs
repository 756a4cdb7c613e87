//! Credit, withdrawals and statements.

use serde::{Deserialize, Serialize};

use crate::{
    ids::{Address, Bytes32, GolemId, HexBytes, OwnerId},
    money::Usdc,
    signed::{Signed, Withdrawal},
    time::Timestamp,
    x402::{Authorization, Seconds},
};

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct TopUp {
    pub amount: Usdc,
    /// Who is credited when nobody is signed in. The default is the payer.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub beneficiary: Option<OwnerId>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ToppedUp {
    pub owner: OwnerId,
    pub amount: Usdc,
    /// Shown only to the owner, its golems and a payer who credits itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub balance: Option<Usdc>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Balance {
    pub balance: Usdc,
}

words! {
    /// How far a withdrawal has come.
    pub enum PayoutState as "the state of a withdrawal" {
        /// For the treasury's signature.
        Waiting = "waiting",
        /// Signed, and not yet confirmed on the chain.
        Sending = "sending",
        /// Its owner cancelled it, but a signed transfer could still land.
        Cancelling = "cancelling",
        Paid = "paid",
        /// The amount is credit again.
        Cancelled = "cancelled",
    }
}

impl PayoutState {
    pub fn is_open(self) -> bool {
        !matches!(self, Self::Paid | Self::Cancelled)
    }
}

/// A withdrawal, and what became of it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Payout {
    pub id: Bytes32,
    pub owner: OwnerId,
    pub to: Address,
    pub amount: Usdc,
    pub state: PayoutState,
    pub requested_at: Timestamp,
    /// The hash, once it is paid.
    pub transaction: Option<String>,
    /// Why the last try to send it failed.
    pub problem: Option<String>,
}

/// Withdrawals, newest first.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct PayoutPage {
    pub items: Vec<Payout>,
    /// Null on the last page.
    pub next_cursor: Option<String>,
}

/// A withdrawal that waits for the treasury's signature.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct UnsignedPayout {
    pub id: Bytes32,
    /// What its owner signed.
    pub request: Signed<Withdrawal>,
    pub requested_at: Timestamp,
    /// What the treasury is to sign.
    pub authorization: Authorization,
}

/// The oldest 200 of them.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct UnsignedPayouts {
    pub items: Vec<UnsignedPayout>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct PayoutSignature {
    /// Of the authorization that was signed.
    pub valid_before: Seconds,
    pub signature: HexBytes,
}

words! {
    /// Which way money went, as its owner sees it.
    pub enum Direction as "a direction" {
        In = "in",
        Out = "out",
    }
}

/// One change to an owner's credit.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct StatementLine {
    pub at: Timestamp,
    /// Such as `deposit`, `withdrawal` or `vault_write`.
    pub kind: String,
    pub direction: Direction,
    pub amount: Usdc,
    /// The credit after it.
    pub balance: Usdc,
    /// On whose request.
    pub golem: Option<GolemId>,
    /// The payment, withdrawal or entry that it is for.
    pub reference: String,
    /// The hash of the transfer on the chain, if there was one.
    pub transaction: Option<String>,
}

impl StatementLine {
    pub const CSV_HEADING: &str = "time,kind,amount_usdc,balance_usdc,golem,reference,transaction\r\n";

    /// A row under [`Self::CSV_HEADING`]. Money that went out is negative.
    pub fn to_csv(&self) -> String {
        let sign = if self.direction == Direction::Out { "-" } else { "" };
        let golem = self.golem.map(|golem| golem.to_string()).unwrap_or_default();
        let [kind, reference, transaction] =
            [&self.kind, &self.reference, self.transaction.as_deref().unwrap_or_default()].map(text_cell);
        format!(
            "{},{kind},{sign}{},{},{golem},{reference},{transaction}\r\n",
            self.at, self.amount, self.balance
        )
    }
}

/// Text that no spreadsheet takes for a formula, or for more than one cell.
fn text_cell(text: &str) -> String {
    let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    let text = format!("{guard}{}", crate::printable(text));
    if text.contains([',', ';', '"', '\n', '\t']) {
        format!("\"{}\"", text.replace('"', "\"\""))
    } else {
        text
    }
}

/// Changes to an owner's credit, oldest first.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Statement {
    pub items: Vec<StatementLine>,
    /// Null on the last page.
    pub next_cursor: Option<String>,
}

words! {
    /// How a statement is written.
    pub enum StatementFormat as "a format" {
        Json = "json",
        /// The whole period in one reply.
        Csv = "csv",
    }
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub struct StatementParams {
    /// At or after this.
    pub since: Option<Timestamp>,
    /// Before this.
    pub until: Option<Timestamp>,
    /// The default is `csv` if `Accept` is `text/csv`, else `json`.
    pub format: Option<StatementFormat>,
    /// 1 to 200; the default is 50.
    pub limit: Option<u32>,
    /// The `next_cursor` of the page before.
    pub cursor: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub struct SpendParams {
    /// Its whole UTC day counts. The default is 30 days before `until`, and the earliest is 400.
    pub since: Option<Timestamp>,
    /// Its whole UTC day counts. The default is now.
    pub until: Option<Timestamp>,
}

/// What an owner and its golems have paid, from credit or by x402. What was refunded is left out.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Spend {
    /// Oldest first.
    pub items: Vec<SpendDay>,
}

/// What one golem paid for one kind of work on one UTC day.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct SpendDay {
    /// Such as `2026-03-09`.
    pub day: String,
    /// Null for the owner's own requests.
    pub golem: Option<GolemId>,
    /// As in the statement.
    pub kind: String,
    pub amount: Usdc,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_csv_row_keeps_text_as_text() {
        let line = StatementLine {
            at: Timestamp::from_seconds(0),
            kind: "=cmd()".into(),
            direction: Direction::Out,
            amount: "4.02".parse().unwrap(),
            balance: Usdc::ZERO,
            golem: None,
            reference: "a,\"b\"".into(),
            transaction: None,
        };
        assert_eq!(line.to_csv(), "1970-01-01T00:00:00Z,'=cmd(),-4.02,0.00,,\"a,\"\"b\"\"\",\r\n");
    }
}
