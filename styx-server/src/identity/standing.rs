//! What a signer is to an account just now. It is read on every request, so that a revocation or a rekey ends
//! sessions at once on every server.

use anyhow::Result;
use shared_proto::{
    agent::Agent,
    api::Role,
    ids::{Address, Bytes32, GolemId, OwnerId},
    signed::{Signed, Succession},
};

use super::{Bearer, Caller, Gateway, Identity, caller::Refusal};
use crate::{
    backends::db::{Json, Row, sql},
    http::{ApiError, ApiResult},
};

/// A `SELECT` of all that decides the standing of the `owner` and `signer` that `$source` gives.
macro_rules! select_standing {
    ($source:literal) => {
        sql(concat!(
            "SELECT s.owner, s.signer, COALESCE(m.wallet, s.owner) AS wallet, o.root_signer,
                    g.golem, g.revoked_at, g.agent, g.agent_holder, g.suspended,
                    CASE WHEN g.agent IS NOT NULL THEN o.successions END AS successions,
                    (SELECT owner FROM moved_owners WHERE wallet = s.signer AND owner <> s.owner) AS other_owner
             FROM (",
            $source,
            ") s LEFT JOIN moved_owners m ON m.owner = s.owner
             LEFT JOIN owners o ON o.owner = s.owner
             LEFT JOIN golems g ON g.owner = s.owner AND g.golem = s.signer"
        ))
    };
}

impl Identity {
    pub(super) async fn standing(&self, owner: OwnerId, signer: Address) -> Result<Bearer> {
        let select = select_standing!("SELECT CAST($1 AS TEXT) AS owner, CAST($2 AS TEXT) AS signer");
        self.judge(&select.bind(owner).bind(signer).one(&self.db).await?).await
    }

    /// The gateway may do for a golem only what the golem could do itself just now.
    pub async fn act_for(&self, _: Gateway, owner: OwnerId, golem: GolemId) -> ApiResult<Caller> {
        match self.standing(owner, golem.address()).await? {
            Bearer::Valid(caller) if caller.golem().is_some() => Ok(caller),
            Bearer::Refused(refusal) if !matches!(refusal, Refusal::Unknown) => Err(refusal.into()),
            _ => Err(ApiError::not_found(format!("golem {golem} of the owner {owner}"))),
        }
    }

    pub(super) async fn standing_of_token(&self, token: &str) -> Result<Bearer> {
        let select =
            select_standing!("SELECT owner, signer FROM sessions WHERE token_hash = $1 AND expires_at > $2");
        match select.bind(Bytes32::sha256(token)).bind(self.clock.now()).optional(&self.db).await? {
            Some(row) => self.judge(&row).await,
            None => Ok(Bearer::Refused(Refusal::Unknown)),
        }
    }

    async fn judge(&self, row: &Row) -> Result<Bearer> {
        let (owner, signer, wallet) = (row.get("owner")?, row.get("signer")?, row.get("wallet")?);
        let valid = |role, address| Ok(Bearer::Valid(Caller { owner, role, address }));
        // A wallet needs no account to sign in: it does so in order to open one, or to withdraw.
        if signer == wallet && row.maybe::<OwnerId>("other_owner")?.is_none() {
            return valid(Role::Owner, wallet);
        }
        if row.maybe("root_signer")? == Some(signer) {
            return valid(Role::Recovery, wallet);
        }
        if row.maybe::<Address>("golem")?.is_none() {
            return Ok(Bearer::Refused(Refusal::Unknown));
        }
        if row.maybe::<i64>("revoked_at")?.is_some() {
            return Ok(Bearer::Refused(Refusal::Revoked));
        }
        if row.get("suspended")? {
            return Ok(Bearer::Refused(Refusal::Suspended));
        }
        if let Some(agents) = &self.agents {
            let agent =
                row.maybe::<Json<Agent>>("agent")?.filter(|Json(agent)| agent.registry == agents.registry);
            match agent {
                None if agents.required => return Ok(Bearer::Refused(Refusal::AgentRequired)),
                None => {}
                Some(Json(Agent { id, .. })) => {
                    // After a rekey the id may be in the wallet that signed the grant, or in any since.
                    let Json::<Vec<Signed<Succession>>>(successions) = row.get("successions")?;
                    let signer: Address = row.get("agent_holder")?;
                    let since = successions
                        .iter()
                        .rev()
                        .map(|step| step.message.wallet)
                        .take_while(|later| *later != signer);
                    let holders: Vec<_> = since.chain([signer, wallet]).collect();
                    if !agents
                        .holder(id, self.clock.now())
                        .await?
                        .is_some_and(|holder| holders.contains(&holder))
                    {
                        return Ok(Bearer::Refused(Refusal::AgentNotOwned(id)));
                    }
                }
            }
        }
        valid(Role::Golem, signer)
    }
}
