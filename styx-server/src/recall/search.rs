//! One search: the cache or the store nominates entries, and the database filters and ranks them.

use std::time::Duration;

use anyhow::Result;
use shared_proto::{
    api::{Answer, Found, HowFound, Namespace},
    grimoire::Provenance,
    ids::Bytes32,
    recall::Query,
};
use shared_search::rank::{Contest, Ranked, Standing};

use super::{
    Recall,
    cache::{self, Cached},
    entries::{self, LOOKUP},
    follow::{Effort, tenant},
    scope::Scope,
};
use crate::{
    backends::search::{Nominee, Search, Sieve},
    vault,
};

/// How many hits the cross-encoder judges.
const RERANKED: usize = 20;
/// Its share of their fused score.
const RERANK_SHARE: f32 = 0.5;
/// How long a query waits for the store to catch up. What was done by then stays done.
const FEED_PATIENCE: Duration = Duration::from_secs(60);

fn nominees(hits: &[Found]) -> Vec<Nominee> {
    let mut nominees: Vec<_> = hits.iter().map(|hit| (hit.how.id, hit.how.score_parts)).collect();
    nominees.sort_by(|a, b| b.1.semantic.total_cmp(&a.1.semantic));
    nominees
}

impl Recall {
    pub(super) async fn search(&self, scope: &Scope, query: &Query, rerank: bool) -> Result<Answer> {
        // No model is loaded for an owner that has no index.
        let loaded = self.models.loaded();
        let Some(mut mark) = self.head(&tenant(scope.owner(), loaded.as_ref())).await? else {
            return Ok(Answer::default());
        };
        let (model, reranker) =
            (self.models.at_hand().await, self.models.reranker().await?.filter(|_| rerank));
        let tenant = tenant(scope.owner(), model.as_ref());
        if let Some(model) = model.as_ref().filter(|_| loaded.is_none() || !mark.is_embedded()) {
            self.embed_some(scope.owner(), model, Effort::Slight).await?;
            let Some(later) = self.head(&tenant).await? else { return Ok(Answer::default()) };
            mark = later;
        }
        let (key, wording) =
            (cache::key(&tenant, &mark, scope, query, reranker.is_some()), Bytes32::sha256(&query.text));
        let cached: Option<Cached> =
            self.hub.kept(&key).await.and_then(|json| serde_json::from_slice(&json).ok());
        let cached = cached.filter(|cached| self.clock.now() < cached.until);
        let answer = |hits, by_meaning: bool, cached| Answer {
            hits,
            model: tenant.space.as_ref().filter(|_| by_meaning).map(|space| space.model.clone()),
            reranked: reranker.is_some(),
            cached,
        };
        let embed = async || match &model {
            Some(model) => model.clone().query(query.text.clone()).await,
            None => Ok(None),
        };

        // The same words need no embedding, unless the model was away when they were last asked.
        let is_repeat =
            cached.as_ref().is_some_and(|cached| cached.wording == wording && cached.vector.is_some());
        let mut vector = if is_repeat { None } else { embed().await? };
        if let Some(cached) = cached.filter(|cached| is_repeat || cached.means(vector.as_deref())) {
            let hits = self.rank(scope, query, &cached.nominees).await?;
            // If one has expired, another is due its place.
            if hits.len() == cached.nominees.len() {
                return Ok(answer(hits, cached.vector.is_some(), true));
            }
            if is_repeat {
                vector = embed().await?;
            }
        }

        if self.stores_mark(&tenant).await?.as_ref() != Some(&mark) {
            self.feed(&tenant, FEED_PATIENCE).await?;
        }
        let search = Search {
            text: query.text.clone(),
            vector: vector.clone(),
            sieve: Sieve::new(&query.filter, scope.namespaces()),
        };
        let mut found = self.store.search(&tenant, search).await?;
        if let Some(reranker) = reranker.clone() {
            let mut wide = query.clone();
            wide.limit = query.limit.max(RERANKED);
            let (mut hits, text) = (self.rank(scope, &wide, &found).await?, query.text.clone());
            found = tokio::task::spawn_blocking(move || {
                let texts: Vec<_> = hits.iter().take(RERANKED).map(|hit| &*hit.knowledge.content).collect();
                let mut judgements = reranker.judge(&text, &texts)?.into_iter();
                for parts in hits.iter_mut().map(|hit| &mut hit.how.score_parts) {
                    parts.rerank = judgements.next();
                    parts.semantic =
                        (1.0 - RERANK_SHARE) * parts.semantic + RERANK_SHARE * parts.rerank.unwrap_or(0.0);
                }
                anyhow::Ok(nominees(&hits))
            })
            .await??;
        }
        let hits = self.rank(scope, query, &found).await?;
        let life = cache::life(hits.iter().map(|hit| hit.knowledge.decay_class));
        let cached = Cached {
            until: self.clock.now() + life,
            wording,
            vector: vector.as_deref().map(cache::shrink),
            nominees: nominees(&hits),
        };
        self.hub.keep(&key, serde_json::to_vec(&cached)?, life).await;
        Ok(answer(hits, vector.is_some(), false))
    }

    /// The best of the nominees that the scope has just now, and that pass the filter.
    async fn rank(&self, scope: &Scope, query: &Query, nominees: &[Nominee]) -> Result<Vec<Found>> {
        let now = self.clock.now();
        let (mut contest, backed_up) =
            (Contest::new(query, now), vault::backed_up(&self.db, scope.owner(), now).await?);
        for some in nominees.chunks(LOOKUP) {
            if !contest.is_open_to(&some[0].1) {
                break;
            }
            let mut found = entries::look_up(
                &self.db,
                scope.owner(),
                &some.iter().map(|(id, _)| *id).collect::<Vec<_>>(),
            )
            .await?;
            for (id, parts) in some {
                let Some((record, copies)) =
                    found.remove(id).filter(|(record, _)| query.filter.admits(&record.knowledge))
                else {
                    continue;
                };
                // A golem's copy comes before the clade's.
                let Some(copy) =
                    copies.iter().find(|copy| scope.has(copy.namespace()) && copy.is_live(&backed_up, now))
                else {
                    continue;
                };
                let held = copies.iter().find(|held| {
                    held.golem.is_some() && (held.golem == scope.reader() || scope.reader().is_none())
                });
                let (source, generations) = match held {
                    Some(held) => (held.provenance, held.generations),
                    None if copy.provenance.is_first_hand() => (Provenance::Clade, 0),
                    None => (copy.provenance, 0),
                };
                let mut knowledge = record.knowledge;
                knowledge.discount(source, generations);
                let standing = Standing {
                    knowledge: &knowledge,
                    written_at: record.indexed_at,
                    source,
                    bloodstain: record.bloodstain,
                    confirmations: record.confirmations.into(),
                    contradictions: record.contradictions.into(),
                };
                let namespace = if copy.golem.is_some() && copy.golem == scope.reader() {
                    Namespace::Own
                } else {
                    copy.namespace()
                };
                let provenance = if generations > 0 { Provenance::Predecessor } else { source };
                let how =
                    HowFound { id: *id, namespace, provenance, generations, score: 0.0, score_parts: *parts };
                contest.enter(Found { knowledge: knowledge.clone(), how }, *parts, &standing);
            }
        }
        let found = |Ranked { item, score, parts, .. }: Ranked<Found>| Found {
            how: HowFound { score, score_parts: parts, ..item.how },
            ..item
        };
        Ok(contest.winners().into_iter().map(found).collect())
    }
}
