//! Members: who may be one, and what each is allowed.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};
use shared_proto::{
    api::{Code, Sanction},
    ids::{LineageHash, OwnerId},
    lethe::{DomainName, SCORE_GATE},
    money::Usdc,
    time::{Timestamp, days},
};
use shared_search::anonymise::Known;

use super::{Lethe, review::Finding};
use crate::{
    backends::db::{Json, Row, Target, Tx, sql},
    http::{ApiError, ApiResult},
    identity,
};

/// Entries a day, under a throttle or a demotion.
const THROTTLED_QUOTA: u32 = 5;

/// What a lineage did in one UTC day.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Deeds {
    pub published: BTreeMap<DomainName, u32>,
    pub votes: u32,
}

pub struct Lineage {
    pub hash: LineageHash,
    day: String,
    deeds: Deeds,
    pub votes: u64,
    pub finding: Finding,
    pub suspensions: u32,
    pub suspended_until: Option<Timestamp>,

    pub due: Usdc,
}

impl Lineage {
    fn blank(hash: LineageHash) -> Self {
        Self {
            hash,
            day: String::new(),
            deeds: Deeds::default(),
            votes: 0,
            finding: Finding::default(),
            suspensions: 0,
            suspended_until: None,

            due: Usdc::ZERO,
        }
    }

    fn read(row: &Row) -> Result<Self> {
        Ok(Self {
            hash: row.get("lineage")?,
            day: row.get("day")?,
            deeds: row.get::<Json<_>>("deeds")?.0,
            votes: row.get("votes")?,
            finding: Finding::read(row)?,
            suspensions: row.get("suspensions")?,
            suspended_until: row.maybe("suspended_until")?,

            due: row.get("due")?,
        })
    }

    /// It was locked in `tx`.
    pub async fn save(&self, tx: &mut Tx) -> Result<()> {
        let update =
            sql("UPDATE lethe_lineages SET day = $2, deeds = $3, votes = $4, verdict = $5, suspensions = $6,
             suspended_until = $7, due = $8 WHERE lineage = $1");
        let update = update.bind(self.hash).bind(&*self.day).bind(serde_json::to_string(&self.deeds)?);
        let update = update.bind(self.votes).bind(Json(self.finding.clone())).bind(self.suspensions);
        update.bind(self.suspended_until).bind(self.due).run(tx).await.map(drop)
    }

    /// Saving it then counts the lineage as active.
    pub fn today(&mut self, now: Timestamp) -> &mut Deeds {
        if self.day != now.day() {
            (self.day, self.deeds) = (now.day(), Deeds::default());
        }
        &mut self.deeds
    }

    pub fn sanction(&self, now: Timestamp) -> Option<Sanction> {
        match self.suspensions {
            3.. => Some(Sanction::Exclusion),
            _ if self.suspended_until.is_some_and(|until| now < until) => Some(Sanction::Suspension),
            2 => Some(Sanction::Demotion),
            _ => self.finding.sanction,
        }
    }

    /// Entries a day, where others have `usual`.
    pub fn quota(&self, usual: u32, now: Timestamp) -> u32 {
        match self.sanction(now) {
            None | Some(Sanction::Warning) => usual,
            Some(Sanction::Throttle | Sanction::Demotion) => usual.min(THROTTLED_QUOTA),
            Some(_) => 0,
        }
    }

    pub fn check_may_publish(&self, now: Timestamp) -> ApiResult<()> {
        let why = match (self.sanction(now), self.suspended_until) {
            (Some(Sanction::Exclusion), _) => "is excluded, after three suspensions".into(),
            (Some(Sanction::Suspension), Some(until)) => format!("is suspended until {until}"),
            _ => return Ok(()),
        };
        Err(ApiError::new(Code::Sanctioned, format!("this lineage {why}; it can still read, and appeal")))
    }

    pub fn check_may_vote(&self, now: Timestamp) -> ApiResult<()> {
        self.check_may_publish(now)?;
        if self.sanction(now) == Some(Sanction::Demotion) {
            let why = "this lineage was demoted at its second suspension, and has no vote; it can appeal";
            return Err(ApiError::new(Code::Sanctioned, why));
        }
        Ok(())
    }
}

pub async fn find(on: impl Into<Target<'_>>, hash: LineageHash) -> Result<Lineage> {
    let row = sql("SELECT * FROM lethe_lineages WHERE lineage = $1").bind(hash).optional(on).await?;
    row.map_or_else(|| Ok(Lineage::blank(hash)), |row| Lineage::read(&row))
}

pub async fn lock(tx: &mut Tx, hash: LineageHash) -> Result<Lineage> {
    let upsert = sql("INSERT INTO lethe_lineages (lineage) VALUES ($1)
         ON CONFLICT (lineage) DO UPDATE SET lineage = $1 RETURNING *");
    Lineage::read(&upsert.bind(hash).one(tx).await?)
}

/// The first day on which a deed still makes a member.
pub fn active_since(now: Timestamp) -> String {
    (now - days(90)).day()
}

pub async fn count_members(on: impl Into<Target<'_>>, now: Timestamp) -> Result<u64> {
    let select = sql("SELECT COUNT(*) AS members FROM lethe_lineages WHERE day >= $1");
    select.bind(active_since(now)).one(on).await?.get("members")
}

/// Over a quarter, so that a ring of a fifth of them can neither suspend anyone nor change a rule.
pub fn quorum(members: u64) -> u64 {
    members / 4 + 1
}

impl Lethe {
    /// The lineage of an owner who has an account, and the identity score that membership costs.
    pub(super) async fn member(&self, owner: OwnerId) -> ApiResult<LineageHash> {
        if !identity::has_account(&self.db, owner).await? {
            return Err(ApiError::new(
                Code::Forbidden,
                "only an owner with an account can be a member of Lethe",
            ));
        }
        self.reputations.try_refresh(owner).await;
        match self.reputations.of(owner).await?.identity_score {
            SCORE_GATE.. => Ok(self.keys().await?.lineage(owner)),
            score => Err(ApiError::new(
                Code::ScoreTooLow,
                format!(
                    "this takes an identity score of {SCORE_GATE}, and the owner has {score}; it comes from \
                     ERC-8004 feedback, or from the operator"
                ),
            )),
        }
    }

    /// What would give this owner away.
    pub(super) async fn known(&self, owner: OwnerId) -> Result<Known> {
        let (addresses, names) = identity::addresses_and_names(&self.db, owner).await?;
        Ok(Known::new(addresses, names))
    }
}
