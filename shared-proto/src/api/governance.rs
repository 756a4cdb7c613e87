//! How Lethe's members judge its entries, and set its rules.

use serde::{Deserialize, Serialize};

use super::{Contribution, Reputation};
use crate::{
    grimoire::Verdict,
    ids::{AppealId, LetheId, LineageHash, ProposalId},
    lethe::DomainName,
    money::Usdc,
    time::Timestamp,
};

words! {
    /// What is the matter with an entry.
    #[derive(Default)]
    pub enum Flag as "a flag" {
        #[default]
        Wrong = "wrong",
        Outdated = "outdated",
        Spam = "spam",
        /// It exposes someone.
        Private = "private",
    }
}

/// An owner has one on each entry. A later one takes its place.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct Vote {
    pub verdict: Verdict,
    /// With `contradicted`; the default is `wrong`.
    pub flag: Option<Flag>,
}

/// Other owners' votes on an entry. A vote weighs 1, or less if its owner votes more than most do.
#[derive(Copy, Default, Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Tally {
    pub confirmed: f64,
    pub contradicted: f64,
}

words! {
    /// What a lineage is under, from the lightest. None takes reading away.
    pub enum Sanction as "a sanction" {
        Warning = "warning",
        /// Five entries a day.
        Throttle = "throttle",
        /// No publishing or voting for 7 days.
        Suspension = "suspension",
        /// After a second suspension: five entries a day and no vote, for good.
        Demotion = "demotion",
        /// After a third: no publishing, for good.
        Exclusion = "exclusion",
    }
}

/// What anyone may know of a lineage. It is from Lethe alone, so that it cannot be matched with an address.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct LineageStanding {
    pub lineage: LineageHash,
    /// Those of the last year.
    pub entries: u64,
    /// Of the entries since its last suspension: those that others have judged, and those that they contradict.
    pub judged: u64,
    pub contradicted: u64,
    /// The weight of all votes on those.
    pub votes: f64,
    /// From 0 to 1, as in a reputation.
    pub composite: f64,
    pub content: f64,
    pub safety: f64,
    pub sanction: Option<Sanction>,
    pub suspensions: u32,
    pub suspended_until: Option<Timestamp>,
}

/// What an owner knows of its own lineage.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct OwnStanding {
    pub public: LineageStanding,
    /// With Lethe's part in it, which its public reputation leaves out.
    pub reputation: Reputation,
    /// Why it cannot publish, if it cannot.
    pub obstacle: Option<String>,
    /// Entries a day, in all domains together.
    pub quota: u32,
    /// In this UTC day.
    pub published_today: u32,
    /// What each of its votes weighs.
    pub voice: f64,
    /// Its share of what readers paid, not yet collected.
    pub due: Usdc,
    pub may_open_domain: bool,
    pub is_arbiter: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Collected {
    /// What has become credit.
    pub amount: Usdc,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct NewDomain {
    pub name: DomainName,
    /// At most 200 bytes. It is public.
    pub description: String,
}

/// It needs a quota, a fee or both.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct NewProposal {
    pub domain: DomainName,
    pub quota: Option<u32>,
    pub fee: Option<Usdc>,
    /// It is public.
    pub reason: String,
}

words! {
    /// Where a proposal stands.
    pub enum ProposalState as "a proposal's state" {
        Open = "open",
        Passed = "passed",
        Failed = "failed",
    }
}

/// It does not say who made it.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Proposal {
    pub id: ProposalId,
    pub domain: DomainName,
    pub quota: Option<u32>,
    pub fee: Option<Usdc>,
    pub reason: String,
    pub state: ProposalState,
    pub closes_at: Timestamp,
    pub yes: u64,
    pub no: u64,
    /// The caller's own ballot, if it has cast one.
    pub ballot: Option<bool>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ProposalPage {
    pub items: Vec<Proposal>,
    pub next_cursor: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct Ballot {
    pub yes: bool,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct NewAppeal {
    /// One of its entries that is suppressed. Without it, the appeal is against its sanction.
    pub entry: Option<LetheId>,
    /// For the arbiter.
    pub text: String,
}

words! {
    /// Where an appeal stands.
    pub enum AppealState as "an appeal's state" {
        Open = "open",
        Upheld = "upheld",
        Rejected = "rejected",
    }
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Appeal {
    pub id: AppealId,
    pub lineage: LineageHash,
    pub entry: Option<LetheId>,
    pub text: String,
    pub state: AppealState,
    /// The arbiter's.
    pub reason: Option<String>,
    /// While it is open: the entry, or up to 50 of the lineage's that are contradicted.
    pub evidence: Vec<Contribution>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct AppealPage {
    pub items: Vec<Appeal>,
    pub next_cursor: Option<String>,
}

/// Why an arbiter acts.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(deny_unknown_fields)]
pub struct Grounds {
    /// It goes into the moderation log.
    pub reason: String,
}

words! {
    /// What the moderation log records.
    pub enum Measure as "a measure" {
        Flagged = "flagged",
        Suppressed = "suppressed",
        Restored = "restored",
        Removed = "removed",
        Warned = "warned",
        Throttled = "throttled",
        Suspended = "suspended",
        Demoted = "demoted",
        Excluded = "excluded",
        /// A warning or a throttle has ended.
        Lifted = "lifted",
        Appealed = "appealed",
        AppealUpheld = "appeal_upheld",
        AppealRejected = "appeal_rejected",
        DomainOpened = "domain_opened",
        ProposalPassed = "proposal_passed",
        ProposalFailed = "proposal_failed",
        KeyRotated = "key_rotated",
    }
}

/// It names no voter, no arbiter and no founder.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct LogLine {
    /// Rounded down to the hour.
    pub at: Timestamp,
    pub measure: Measure,
    pub domain: Option<DomainName>,
    pub entry: Option<LetheId>,
    /// The one that it befell.
    pub lineage: Option<LineageHash>,
    pub detail: String,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct ModerationLog {
    pub items: Vec<LogLine>,
    pub next_cursor: Option<String>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::IntoParams), into_params(parameter_in = Query))]
#[serde(deny_unknown_fields)]
pub struct ModerationParams {
    /// Only what befell this lineage.
    pub lineage: Option<LineageHash>,
    /// 1 to 200; the default is 50.
    pub limit: Option<u32>,
    /// The `next_cursor` of the page before.
    pub cursor: Option<String>,
}
