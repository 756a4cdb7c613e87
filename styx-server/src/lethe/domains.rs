//! Domains, and their rules within the server's.

use anyhow::Result;
use shared_proto::{
    api::{Code, Domain, LetheInfo, Measure, NewDomain},
    lethe::{DomainName, SCORE_GATE},
    money::Usdc,
    time::Timestamp,
};

use super::{Lethe, check_words, conflict, hour, lineages, log};
use crate::{
    backends::{
        db::{Row, sql},
        namespaces,
    },
    http::{ApiError, ApiResult},
    identity::Caller,
};

/// A query that names no domain searches each.
const MAX_DOMAINS: usize = 32;
const MAX_OPENED_BY_ONE: usize = 3;
const MAX_DESCRIPTION_BYTES: usize = 200;

#[derive(Clone)]
pub struct Stored {
    pub name: DomainName,
    description: String,
    /// Within the server's bounds as they are now.
    pub quota: u32,
    pub fee: Usdc,
    pub epoch: u32,
    pub rotated_at: Option<Timestamp>,
    pub position: u64,
    opened_at: Option<Timestamp>,
}

impl Stored {
    fn view(self, entries: u64) -> Domain {
        let Self { name, description, quota, fee, epoch, opened_at, .. } = self;
        Domain { name, description, quota, fee, entries, epoch, opened_at }
    }
}

pub fn among<'a>(all: &'a [Stored], name: &DomainName) -> ApiResult<&'a Stored> {
    all.iter().find(|domain| domain.name == *name).ok_or_else(|| {
        let names: Vec<_> = all.iter().map(|domain| domain.name.as_str()).collect();
        ApiError::invalid(format!("Lethe has no domain {name}; use one of {}", names.join(", ")))
    })
}

impl Lethe {
    fn read_domain(&self, row: &Row) -> Result<Stored> {
        let (quotas, fees) = (&self.config.quotas, &self.config.fees);
        Ok(Stored {
            name: row.get("name")?,
            description: row.get("description")?,
            quota: row.maybe("quota")?.unwrap_or(u32::MAX).clamp(*quotas.start(), *quotas.end()),
            fee: row.maybe("fee")?.unwrap_or(Usdc::ZERO).clamp(*fees.start(), *fees.end()),
            epoch: row.get("epoch")?,
            rotated_at: row.maybe("rotated_at")?,
            position: row.get("position")?,
            opened_at: row.maybe("opened_at")?,
        })
    }

    pub(super) async fn domains(&self) -> Result<Vec<Stored>> {
        let rows = sql("SELECT * FROM lethe_domains").all(&self.db).await?;
        let mut domains = rows.iter().map(|row| self.read_domain(row)).collect::<Result<Vec<_>>>()?;
        domains.sort_by(|a, b| (a.opened_at, &a.name).cmp(&(b.opened_at, &b.name)));
        Ok(domains)
    }

    pub(super) async fn domain(&self, name: &DomainName) -> ApiResult<Stored> {
        among(&self.domains().await?, name).cloned()
    }

    /// They are counted again only once the domain has changed, since anyone can ask.
    async fn count_published(&self, domain: &Stored, incarnation: &str) -> Result<u64> {
        let mark = format!("{incarnation}/{}/{}", domain.epoch, domain.position);
        let mut counts = self.published.lock().await;
        if let Some((_, count)) = counts.get(&domain.name).filter(|(counted_at, _)| *counted_at == mark) {
            return Ok(*count);
        }
        let select =
            sql("SELECT COUNT(*) AS entries FROM lethe_entries WHERE state = 'published' AND domain = $1");
        let count: u64 = select.bind(domain.name.clone()).one(&self.db).await?.get("entries")?;
        counts.insert(domain.name.clone(), (mark, count));
        Ok(count)
    }

    pub(super) async fn info(&self) -> Result<LetheInfo> {
        let (incarnation, mut domains) = (namespaces::incarnation(&self.db).await?, Vec::new());
        for domain in self.domains().await? {
            let entries = self.count_published(&domain, &incarnation).await?;
            domains.push(domain.view(entries));
        }
        let (members, config) = (lineages::count_members(&self.db, self.clock.now()).await?, &self.config);
        Ok(LetheInfo {
            query_price: self.query_price,
            score_gate: SCORE_GATE,
            max_quota: *config.quotas.end(),
            min_quota: *config.quotas.start(),
            min_fee: *config.fees.start(),
            max_fee: *config.fees.end(),
            min_delay_seconds: config.delay.start().as_secs(),
            max_delay_seconds: config.delay.end().as_secs(),
            members,
            quorum: lineages::quorum(members),
            domains,
        })
    }

    /// Its founder is not named: Trusted owners are few, and known by address.
    pub(super) async fn open_domain(&self, caller: &Caller, new: NewDomain) -> ApiResult<Domain> {
        let standing = self.own_standing(caller).await?;
        if !standing.may_open_domain {
            let why =
                "opening a domain takes the tier Trusted, a score of 100, and no suspension or demotion";
            return Err(ApiError::new(Code::ScoreTooLow, why));
        }
        check_words(
            "description",
            &new.description,
            MAX_DESCRIPTION_BYTES,
            &self.known(caller.owner()).await?,
        )?;
        let founder = self.keys().await?.hash("founder", &[&caller.owner().0]);
        let (mut tx, now) = (self.db.begin().await?, self.clock.now());
        super::index::next_position(&mut tx, &new.name).await?;
        let rows = sql("SELECT name, founder FROM lethe_domains").all(&mut tx).await?;
        if rows.iter().any(|row| row.get("name").is_ok_and(|name: DomainName| name == new.name)) {
            return Err(conflict(format!("Lethe has the domain {} already", new.name)));
        }
        let opened =
            rows.iter().filter(|row| row.maybe("founder").is_ok_and(|by| by == Some(founder))).count();
        if rows.len() >= MAX_DOMAINS || opened >= MAX_OPENED_BY_ONE {
            return Err(conflict(format!(
                "Lethe takes {MAX_DOMAINS} domains, and {MAX_OPENED_BY_ONE} from one owner"
            )));
        }

        let insert = sql(
            "INSERT INTO lethe_domains (name, description, opened_at, founder) VALUES ($1, $2, $3, $4) RETURNING *",
        );
        let row = insert
            .bind(new.name.clone())
            .bind(&*new.description)
            .bind(hour(now))
            .bind(founder)
            .one(&mut tx)
            .await?;
        log::line(Measure::DomainOpened, new.description).within(&new.name).write(&mut tx, now).await?;
        tx.commit().await?;
        Ok(self.read_domain(&row)?.view(0))
    }
}
