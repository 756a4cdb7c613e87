//! Qdrant: one collection for each model, with a point for each entry.
//!
//! Qdrant would reckon a term's rarity over all tenants, so we count its holders ourselves and weigh the query.

mod points;

use points::{Progress, conditions, of_tenant, point_id, points, term_number};
use std::{collections::HashMap, time::Duration};

use anyhow::{Context, Result, anyhow};
use async_trait::async_trait;
use futures_util::future::try_join_all;
use qdrant_client::{
    Payload, QdrantError,
    qdrant::{
        Condition, CountPointsBuilder, CreateCollectionBuilder, CreateFieldIndexCollectionBuilder,
        DeletePointsBuilder, Distance, FieldType, Filter, GetPointsBuilder, KeywordIndexParamsBuilder,
        MultiVectorComparator, MultiVectorConfigBuilder, NamedVectors, PointStruct, Query,
        QueryPointsBuilder, SparseVectorParamsBuilder, SparseVectorsConfigBuilder, UpsertPointsBuilder,
        VectorParamsBuilder, VectorsConfigBuilder, with_payload_selector::SelectorOptions,
    },
};
use serde_json::json;
use shared_proto::{
    ids::{Bytes32, EntryId, OwnerId},
    recall::ScoreParts,
};
use shared_search::{bm25, fusion::Fusion, tokeniser::Tokeniser};

use super::{Changes, Nominee, Search, SearchFailed, Space, Tenant, VectorStore};
use crate::{backends::web, config::QdrantConfig, metrics};

const TIMEOUT: Duration = Duration::from_secs(30);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(3);
/// The names of the vectors.
const MEANING: &str = "meaning";
const TERMS: &str = "terms";
/// Nominated by each of those.
const DEPTH: u64 = 200;
/// Each term of a query costs a call, so only this many count.
const MAX_QUERY_TERMS: usize = 64;

pub struct Qdrant {
    client: qdrant_client::Qdrant,
    prefix: String,
}

fn checked<T>(outcome: Result<T, QdrantError>) -> Result<T> {
    metrics::upstream("qdrant", outcome.is_ok());
    // The whole error would show the reply's headers.
    outcome
        .map_err(|error| match error {
            QdrantError::ResponseError { status } => {
                anyhow!("Qdrant: {}: {}", status.code(), status.message())
            }
            error => anyhow!("Qdrant: {error}"),
        })
        .context(SearchFailed)
}

impl Qdrant {
    pub fn new(config: &QdrantConfig) -> Result<Self> {
        web::choose_tls();
        let client = qdrant_client::Qdrant::from_url(&config.url)
            .api_key(config.api_key.clone())
            .timeout(TIMEOUT)
            .connect_timeout(CONNECT_TIMEOUT);
        Ok(Self {
            client: client.skip_compatibility_check().build().context("QDRANT_URL")?,
            prefix: config.prefix.clone(),
        })
    }

    fn collection(&self, space: Option<&Space>) -> String {
        let version = space.map_or("keywords".into(), |space| {
            Bytes32::sha256(format!("{} {}", space.model, space.dimensions)).to_string()[2..18].to_owned()
        });
        format!("{}_{version}", self.prefix)
    }

    /// This server's, of every model.
    async fn collections(&self) -> Result<Vec<String>> {
        let all = checked(self.client.list_collections().await)?
            .collections
            .into_iter()
            .map(|collection| collection.name);
        let is_version = |rest: &str| {
            rest == "keywords" || (rest.len() == 16 && rest.bytes().all(|b| b.is_ascii_hexdigit()))
        };
        Ok(all
            .filter(|name| name.strip_prefix(&format!("{}_", self.prefix)).is_some_and(is_version))
            .collect())
    }

    /// Each step can be repeated, so one that another server left half done is finished.
    async fn prepare(&self, space: Option<&Space>) -> Result<()> {
        let (name, mut dense, mut sparse) =
            (self.collection(space), VectorsConfigBuilder::default(), SparseVectorsConfigBuilder::default());
        sparse.add_named_vector_params(TERMS, SparseVectorParamsBuilder::default());
        let mut create = CreateCollectionBuilder::new(&name).sparse_vectors_config(sparse);
        if let Some(space) = space {
            let closest_chunk = MultiVectorConfigBuilder::new(MultiVectorComparator::MaxSim);
            dense.add_named_vector_params(
                MEANING,
                VectorParamsBuilder::new(space.dimensions as u64, Distance::Dot)
                    .multivector_config(closest_chunk),
            );
            create = create.vectors_config(dense);
        }
        let exists = async || checked(self.client.collection_exists(&name).await);
        if !exists().await?
            && let Err(error) = self.client.create_collection(create).await
            && !exists().await?
        {
            return checked(Err(error));
        }
        let index = |field, kind| CreateFieldIndexCollectionBuilder::new(&name, field, kind).wait(true);
        let tenants = index("namespace", FieldType::Keyword)
            .field_index_params(KeywordIndexParamsBuilder::default().is_tenant(true));
        for field in [
            tenants,
            index("labels", FieldType::Keyword),
            index("terms", FieldType::Integer),
            index("confidence", FieldType::Float),
            index("created", FieldType::Float),
        ] {
            checked(self.client.create_field_index(field).await)?;
        }
        Ok(())
    }

    async fn empty(&self, collection: &str, tenant: &Tenant) -> Result<()> {
        let delete = || DeletePointsBuilder::new(collection).wait(true);
        checked(self.client.delete_points(delete().points(vec![point_id(tenant, None)])).await)?;
        checked(self.client.delete_points(delete().points(Filter::must([of_tenant(tenant)]))).await).map(drop)
    }

    async fn progress(&self, tenant: &Tenant) -> Result<Option<Progress>> {
        let name = self.collection(tenant.space.as_ref());
        let found = self
            .client
            .get_points(GetPointsBuilder::new(&name, [point_id(tenant, None)]).with_payload(true))
            .await;
        if found.is_err() && !checked(self.client.collection_exists(&name).await)? {
            return Ok(None);
        }
        Ok(checked(found)?
            .result
            .first()
            .and_then(|point| serde_json::from_str(point.payload.get("mark")?.as_str()?).ok()))
    }

    /// The query's terms, each weighed by its rarity among the tenant's documents.
    async fn weighed(&self, tenant: &Tenant, terms: &[String]) -> Result<Vec<(u32, f32)>> {
        let count = async |term: Option<u32>| {
            let holds = term.map(|term| Condition::matches("terms", i64::from(term)));
            let count = CountPointsBuilder::new(self.collection(tenant.space.as_ref()))
                .filter(Filter::must([of_tenant(tenant)].into_iter().chain(holds)))
                .exact(true);
            checked(self.client.count(count).await)
                .map(|reply| reply.result.map_or(0.0, |result| result.count as f32))
        };
        let mut terms: Vec<_> = terms.iter().take(MAX_QUERY_TERMS).map(|term| term_number(term)).collect();
        terms.sort_unstable();
        terms.dedup();
        let (documents, holders) =
            tokio::try_join!(count(None), try_join_all(terms.iter().map(|term| count(Some(*term)))))?;
        Ok(terms
            .into_iter()
            .zip(holders)
            .map(|(term, holders)| (term, bm25::rarity(documents.max(holders), holders)))
            .collect())
    }

    async fn nearest(
        &self,
        tenant: &Tenant,
        using: &str,
        query: Option<&Query>,
        must: Vec<Condition>,
    ) -> Result<HashMap<EntryId, f32>> {
        let Some(query) = query else { return Ok(HashMap::new()) };
        let request = QueryPointsBuilder::new(self.collection(tenant.space.as_ref()))
            .query(query.clone())
            .using(using)
            .filter(Filter::must(must));
        let request =
            request.limit(DEPTH).with_payload(SelectorOptions::Include(vec!["entry".to_owned()].into()));
        let found = checked(self.client.query(request).await)?.result;
        Ok(found
            .iter()
            .filter_map(|point| {
                Some((point.payload.get("entry")?.as_str()?.parse().ok()?, point.score.max(0.0)))
            })
            .collect())
    }
}

#[async_trait]
impl VectorStore for Qdrant {
    fn lasts(&self) -> bool {
        true
    }

    async fn mark(&self, tenant: &Tenant) -> Result<Option<String>> {
        Ok(self.progress(tenant).await?.map(|progress| progress.mark))
    }

    /// The mark goes last, with the points. A server that writes late so takes it back, and its changes are redone.
    async fn apply(&self, tenant: &Tenant, Changes { removed, put, mark }: Changes) -> Result<()> {
        let name = self.collection(tenant.space.as_ref());
        let mut progress = self.progress(tenant).await?.unwrap_or_default();
        progress.mark = mark;
        if !removed.is_empty() {
            let ids: Vec<_> = removed.into_iter().map(|id| point_id(tenant, Some(id))).collect();
            checked(self.client.delete_points(DeletePointsBuilder::new(&name).points(ids).wait(true)).await)?;
        }
        let mut points = points(tenant, put, &mut progress)?;
        let payload = Payload::try_from(json!({ "mark": serde_json::to_string(&progress)? }))?;
        points.push(PointStruct::new(point_id(tenant, None), NamedVectors::default(), payload));
        checked(self.client.upsert_points(UpsertPointsBuilder::new(name, points).wait(true)).await).map(drop)
    }

    async fn clear(&self, tenant: &Tenant) -> Result<()> {
        self.prepare(tenant.space.as_ref()).await?;
        self.empty(&self.collection(tenant.space.as_ref()), tenant).await
    }

    async fn erase(&self, owner: OwnerId) -> Result<()> {
        for name in self.collections().await? {
            self.empty(&name, &Tenant { owner, space: None }).await?;
        }
        Ok(())
    }

    async fn search(&self, tenant: &Tenant, Search { text, vector, sieve }: Search) -> Result<Vec<Nominee>> {
        let terms = Tokeniser::default().query_terms(&text);
        if terms.is_empty() {
            return Ok(Vec::new());
        }
        let (sparse, dense) = (
            Query::from(self.weighed(tenant, &terms).await?),
            vector.map(|vector| Query::from(vec![vector])),
        );
        let must = conditions(tenant, &sieve);
        let (mut keywords, mut cosines) = tokio::try_join!(
            self.nearest(tenant, TERMS, Some(&sparse), must.clone()),
            self.nearest(tenant, MEANING, dense.as_ref(), must)
        )?;
        // What only one of them nominated needs the other's score too.
        let rest = async |using,
                          query: Option<&Query>,
                          known: &HashMap<EntryId, f32>,
                          others: &HashMap<EntryId, f32>| {
            let ids: Vec<_> = others
                .keys()
                .filter(|id| !known.contains_key(id))
                .map(|id| point_id(tenant, Some(*id)))
                .collect();
            let query = query.filter(|_| !ids.is_empty() && known.len() as u64 == DEPTH);
            self.nearest(tenant, using, query, vec![of_tenant(tenant), Condition::has_id(ids)]).await
        };
        let (more_keywords, more_cosines) = tokio::try_join!(
            rest(TERMS, Some(&sparse), &keywords, &cosines),
            rest(MEANING, dense.as_ref(), &cosines, &keywords)
        )?;
        keywords.extend(more_keywords);
        cosines.extend(more_cosines);

        let scores = |found: &HashMap<EntryId, f32>| found.values().copied().collect::<Vec<_>>();
        let fusion = Fusion::new(&scores(&keywords), dense.as_ref().map(|_| scores(&cosines)).as_deref());
        let nominee = |id: &EntryId| {
            let (mut parts, cosine) = (ScoreParts::default(), cosines.get(id).copied().unwrap_or(0.0));
            (parts.keyword, parts.meaning) =
                (keywords.get(id).copied().unwrap_or(0.0), dense.as_ref().map(|_| cosine.min(1.0)));
            parts.semantic = fusion.fuse(parts.keyword, cosine)?;
            Some((*id, parts))
        };
        let mut nominees: Vec<_> = keywords
            .keys()
            .chain(cosines.keys().filter(|id| !keywords.contains_key(id)))
            .filter_map(nominee)
            .collect();
        nominees.sort_by(|a, b| b.1.semantic.total_cmp(&a.1.semantic).then(b.0.cmp(&a.0)));
        Ok(nominees)
    }

    async fn keep_only(&self, space: &Space) -> Result<()> {
        for name in self.collections().await?.into_iter().filter(|name| *name != self.collection(Some(space)))
        {
            checked(self.client.delete_collection(name).await)?;
        }
        Ok(())
    }
}
