//! Context for a prompt, for a golem or for the operator's gateway on its behalf.

use std::ops::RangeInclusive;

use shared_proto::{
    api::{Augment, Augmented, Code, Feedback, Route},
    grimoire::Status,
    ids::GolemId,
    money::Usdc,
    recall::Query,
};
use shared_search::context::{self, DEFAULT_CONFIDENCE, DEFAULT_TOKENS, HITS, Memory};

use super::{
    QueryOrder, Recall,
    activity::{self, Counts},
    routing,
    scope::Scope,
};
use crate::{
    backends::db::sql,
    http::{ApiError, ApiResult},
    identity::{self, Caller, Gateway},
    payments::{Ask, Reply},
};

/// Fewer would not hold the tags.
const TOKENS: RangeInclusive<u32> = 50..=8_000;

impl Recall {
    pub(super) async fn augment(
        &self,
        caller: Option<Caller>,
        gateway: Option<Gateway>,
        request: Augment,
        ask: Ask,
    ) -> ApiResult<Reply> {
        let caller = match (gateway, request.owner, request.golem) {
            (Some(gateway), Some(owner), Some(golem)) => self.identity.act_for(gateway, owner, golem).await?,
            (Some(_), ..) => {
                return Err(ApiError::invalid("with the gateway's secret, name the `owner` and the `golem`"));
            }
            (None, owner, golem) => {
                let caller = caller.ok_or_else(identity::not_signed_in)?;
                if owner.is_some_and(|owner| owner != caller.owner())
                    || (golem.is_some() && golem != caller.golem())
                {
                    return Err(ApiError::new(
                        Code::Forbidden,
                        "only the gateway's secret asks on another's behalf",
                    ));
                }
                caller
            }
        };
        let max_tokens = request.max_tokens.unwrap_or(DEFAULT_TOKENS);
        if !TOKENS.contains(&max_tokens) {
            return Err(ApiError::invalid(format!(
                "max_tokens must be from {} to {}",
                TOKENS.start(),
                TOKENS.end()
            )));
        }
        let (scope, mut query) = (Scope::of(&caller, &request.namespaces)?, Query::new(request.query, HITS));
        query.filter.min_confidence = Some(request.min_confidence.unwrap_or(DEFAULT_CONFIDENCE));
        (query.regime, query.filter.statuses) = (request.regime, vec![Status::Active]);
        query.validate().map_err(ApiError::invalid)?;

        let route = request.route.unwrap_or_else(|| routing::route(&query.text, request.state.as_deref()));
        if route == Route::Skip {
            let mut tx = self.db.begin_for(caller.owner()).await?;
            activity::record(
                &mut tx,
                caller.owner(),
                caller.golem(),
                &Counts::of("augment_skip", 1),
                self.clock.now(),
            )
            .await?;
            tx.commit().await?;
            return Reply::free(&Augmented {
                id: None,
                route,
                context: String::new(),
                tokens: 0,
                entries: Vec::new(),
                cached: false,
                cost: Usdc::ZERO,
            });
        }
        let order = QueryOrder::new(self.clone(), Some(scope), query, route == Route::Full, Some(route));
        let (reply, id, answer) = order.run(ask.on_behalf_of(caller)).await?;
        let memories = answer.hits.iter().map(|hit| Memory {
            id: hit.how.id,
            knowledge: &hit.knowledge,
            from: hit.how.provenance,
        });
        let (context, entries) = context::block(&Vec::from_iter(memories), max_tokens);
        let augmented = Augmented {
            id: Some(id),
            route,
            tokens: context::tokens(&context),
            context,
            entries,
            cached: answer.cached,
            cost: reply.charged(),
        };
        reply.with(&augmented)
    }

    pub(super) async fn take_feedback(
        &self,
        caller: Option<Caller>,
        gateway: Option<Gateway>,
        Feedback { id, used }: Feedback,
    ) -> ApiResult<()> {
        let caller = match gateway {
            Some(_) => None,
            None => Some(caller.ok_or_else(identity::not_signed_in)?),
        };
        let select = sql(
            "SELECT owner, golem FROM augments WHERE id = $1 AND ($2 IS NULL OR owner = $2) AND ($3 IS NULL OR golem = $3)",
        );
        let row = select
            .bind(id)
            .bind(caller.map(|caller| caller.owner()))
            .bind(caller.and_then(|caller| caller.golem()))
            .optional(&self.db)
            .await?;
        let row = row.ok_or_else(|| ApiError::not_found(format!("augment {id} of the last seven days")))?;
        let (owner, golem) = (row.get("owner")?, row.maybe::<GolemId>("golem")?);
        let mut tx = self.db.begin_for(owner).await?;
        let is_first =
            sql("UPDATE augments SET judged = 1 WHERE id = $1 AND judged = 0").bind(id).run(&mut tx).await?;
        activity::record(
            &mut tx,
            owner,
            golem,
            &Counts::of(if used { "context_used" } else { "context_ignored" }, is_first),
            self.clock.now(),
        )
        .await?;
        Ok(tx.commit().await?)
    }
}
