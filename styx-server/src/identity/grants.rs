//! Checking a grant, and giving a golem another.

use shared_proto::{
    api::{Account, Code, GolemInfo},
    ids::{Address, GolemId},
    signed::{Grant, Signed},
};

use super::{Identity, Owner, accounts, golems::no_such_golem};
use crate::{
    backends::db::{Json, sql},
    http::{ApiError, ApiResult},
};

impl Identity {
    /// Checks who signed the grant and, on the chain as it is now, any id that it names. Gives that id's owner.
    pub(super) async fn check_grant(
        &self,
        account: &Account,
        grant: &Signed<Grant>,
        suspended: bool,
    ) -> ApiResult<Option<Address>> {
        let (Signed { message, signature }, wallet) = (grant, account.wallet);
        let by_root = message.agent.is_none() && grant.signer() == Ok(account.charter.message.root_signer);
        if message.owner != account.charter.message.owner
            || !(by_root || self.is_signed_by(wallet, message, signature).await?)
        {
            return Err(ApiError::invalid(
                "the grant must be for, and signed by, the owner who signed in; by its wallet, if it names an agent",
            ));
        }
        let forbid = |why: String| Err(ApiError::new(Code::Forbidden, why));
        match (&self.agents, message.agent) {
            (Some(agents), None) if agents.required && !suspended => {
                forbid(format!("this server needs each grant to name an id in {}", agents.registry))
            }
            (_, None) => Ok(None),
            (None, Some(_)) => {
                Err(ApiError::invalid("this server has no ERC-8004 registry to check the id in"))
            }
            (Some(agents), Some(agent)) if agent.registry != agents.registry => {
                Err(ApiError::invalid(format!("this server takes only ids in {}", agents.registry)))
            }
            (Some(agents), Some(agent)) => match agents.ask(agent.id, self.clock.now()).await? {
                Some(holder) if holder == wallet => Ok(Some(holder)),
                Some(holder) => {
                    forbid(format!("the ERC-8004 id {} belongs to {holder}, not to {wallet}", agent.id))
                }
                None => forbid(format!("there is no ERC-8004 id {} in {}", agent.id, agents.registry)),
            },
        }
    }

    /// Gives a golem a grant that names another id, or none.
    pub(super) async fn regrant(
        &self,
        owner: &Owner,
        golem: GolemId,
        grant: Signed<Grant>,
    ) -> ApiResult<GolemInfo> {
        let account = accounts::get(&self.db, owner.caller()).await?;
        let member = account.roster.message.member(golem).ok_or_else(|| no_such_golem(golem))?;
        if !member.is_active()
            || (&member.name, member.public_key) != (&grant.message.name, grant.message.public_key)
        {
            return Err(ApiError::invalid(
                "the grant must have the name and key of a golem that is not revoked",
            ));
        }
        let (holder, agent) = (self.check_grant(&account, &grant, false).await?, grant.message.agent);
        let mut tx = self.db.begin_for(owner.id()).await?;
        let update = sql("UPDATE golems SET signed_grant = $3, agent = $4, agent_holder = $5, suspended = 0
             WHERE owner = $1 AND golem = $2");
        update
            .bind(owner.id())
            .bind(golem)
            .bind(Json(grant))
            .bind(agent.map(Json))
            .bind(holder)
            .run(&mut tx)
            .await?;
        let id = agent.map_or("none".into(), |agent| agent.id.to_string());
        owner.caller().deed(self.clock.now()).record(&mut tx, "agent_set", format!("{golem}: {id}")).await?;
        tx.commit().await?;
        self.golem(owner.caller(), golem).await
    }
}
