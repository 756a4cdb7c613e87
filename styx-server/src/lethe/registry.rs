//! The registry of golems' X25519 keys, to which the domains' keys are handed, and the rotation of those.

use anyhow::Result;
use shared_proto::{
    api::{DomainKeys, Measure, WrappedDomainKey},
    ids::Bytes32,
    lethe::DomainName,
    market::check_public_key,
};

use super::{Lethe, domains, index, log};
use crate::{
    backends::db::sql,
    http::{ApiError, ApiResult},
    identity::Golem,
};

impl Lethe {
    /// A second key takes the place of the first.
    pub(super) async fn register(&self, golem: &Golem, public_key: Bytes32) -> ApiResult<DomainKeys> {
        self.member(golem.owner()).await?;
        check_public_key(public_key).map_err(ApiError::invalid)?;
        let upsert = sql("INSERT INTO lethe_readers (owner, golem, public_key) VALUES ($1, $2, $3)
             ON CONFLICT (owner, golem) DO UPDATE SET public_key = $3");
        self.db.write(upsert.bind(golem.owner()).bind(golem.id()).bind(public_key)).await?;
        self.provision(golem).await
    }

    pub(super) async fn unregister(&self, golem: &Golem) -> Result<()> {
        let delete = sql("DELETE FROM lethe_readers WHERE owner = $1 AND golem = $2");
        self.db.write(delete.bind(golem.owner()).bind(golem.id())).await.map(drop)
    }

    pub(super) async fn registered_key(&self, golem: &Golem) -> ApiResult<Bytes32> {
        let select = sql("SELECT public_key FROM lethe_readers WHERE owner = $1 AND golem = $2");
        let row = select.bind(golem.owner()).bind(golem.id()).optional(&self.db).await?;
        Ok(row
            .ok_or_else(|| ApiError::not_found("key of this golem's in Lethe's registry"))?
            .get("public_key")?)
    }

    pub(super) async fn provision(&self, golem: &Golem) -> ApiResult<DomainKeys> {
        let (public_key, keys) = (self.registered_key(golem).await?, self.keys().await?);
        self.member(golem.owner()).await?;
        let wrap = |domains::Stored { name, epoch, .. }| {
            let wrapped = keys.domain(&name, epoch).wrap(public_key, &name, epoch)?;
            Some(WrappedDomainKey { domain: name, epoch, wrapped })
        };
        Ok(DomainKeys {
            public_key,
            model: self.models.at_hand().await.map(|model| model.space.model.clone()),
            keys: self.domains().await?.into_iter().filter_map(wrap).collect(),
        })
    }

    /// Gives one domain, or each, a new key, and says which. A job then moves its entries under that.
    pub async fn rotate(&self, only: Option<&DomainName>) -> ApiResult<Vec<(DomainName, u32)>> {
        let (chosen, mut rotated) = match only {
            Some(name) => (vec![self.domain(name).await?], Vec::new()),
            None => (self.domains().await?, Vec::new()),
        };
        for domains::Stored { name, .. } in chosen {
            let (mut tx, now) = (self.db.begin().await?, self.clock.now());
            index::announce(&mut tx, &name, now).await?;
            let update = sql(
                "UPDATE lethe_domains SET epoch = epoch + 1, rotated_at = $2 WHERE name = $1 RETURNING epoch",
            );
            let epoch: u32 = update.bind(name.clone()).bind(now).one(&mut tx).await?.get("epoch")?;
            log::line(Measure::KeyRotated, format!("Epoch {epoch}"))
                .within(&name)
                .write(&mut tx, now)
                .await?;
            tx.commit().await?;
            rotated.push((name, epoch));
        }
        Ok(rotated)
    }
}
