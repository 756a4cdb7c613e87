//! A clade's log. Its batches are Vault entries, so they are stored, paid for, swept and audited as those are.

use std::{sync::Arc, time::Duration};

use axum::{extract::State, http::StatusCode};
use base64::{Engine, prelude::BASE64_STANDARD};
use shared_proto::{
    api::{Code, LogBatch, LogPage, LogParams, MAX_LOG_WAIT, VaultEntry, WriteParams},
    ids::{ObjectId, OwnerId},
    sealed::ObjectType,
};
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;
use utoipa_axum::routes;

use crate::{
    backends::{hub::Hub, namespaces},
    http::{ApiError, ApiResult, Json, Query, Routes, malformed_cursor, page_size},
    identity::Caller,
    payments::{Ask, PricedHeaders, Reply},
    vault::{Logged, Sealed, Upload, Vault},
};

/// Word of a batch can be lost, so a reader that waits also looks this often.
const POLL_INTERVAL: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Clade {
    pub vault: Vault,
    pub hub: Arc<dyn Hub>,
    /// Ends the reads that wait, so that they do not hold up a shutdown.
    pub closing: CancellationToken,
}

pub fn routes(clade: Clade) -> Routes {
    Routes::new().routes(routes!(append_batch, read_log)).with_state(clade)
}

fn topic(owner: OwnerId) -> String {
    format!("clade:{owner}")
}

/// A place in the log. It names its batch, so that a restore shows even if nobody announced it.
#[derive(Clone, Copy, Default)]
struct Cursor {
    position: u64,
    batch: Option<ObjectId>,
}

impl Cursor {
    fn to_text(self, incarnation: &str) -> String {
        format!("{incarnation}.{}.{}", self.position, self.batch.map(|id| id.to_string()).unwrap_or_default())
    }

    /// Gives its incarnation too.
    fn parse(text: &str) -> Option<(&str, Self)> {
        let [incarnation, position, batch] = text.split('.').collect::<Vec<_>>().try_into().ok()?;
        let batch = (!batch.is_empty()).then(|| batch.parse()).transpose().ok()?;
        Some((incarnation, Self { position: position.parse().ok()?, batch }))
    }
}

impl Clade {
    async fn cursor(&self, caller: &Caller, text: &str, incarnation: &str) -> ApiResult<Cursor> {
        let (from, cursor) = Cursor::parse(text).ok_or_else(malformed_cursor)?;
        let is_known = match self.vault.id_at(caller, cursor.position).await? {
            Some(id) => cursor.batch == Some(id),
            None => cursor.position <= self.vault.log_trimmed_to(caller).await?,
        };
        if from == incarnation && is_known {
            return Ok(cursor);
        }
        Err(ApiError::new(
            Code::StaleCursor,
            "the cursor is from before a restore, or from another database; read from the start, and send what the log lacks",
        ))
    }

    async fn page(&self, caller: &Caller, cursor: Option<&str>, limit: u32) -> ApiResult<LogPage> {
        let incarnation = namespaces::incarnation(&self.vault.db).await?;
        let mut cursor = match cursor {
            Some(text) => self.cursor(caller, text, &incarnation).await?,
            None => Cursor::default(),
        };
        let mut batches = self.vault.batches_after(caller, cursor.position, limit + 1).await?;
        // In this order, so that a batch that is deleted meanwhile shows in one or the other.
        let trimmed = self.vault.log_trimmed_to(caller).await?;
        let (more, mut gap, mut items) =
            (batches.len() > limit as usize, trimmed > cursor.position, Vec::new());
        batches.truncate(limit as usize);
        for Logged { position, entry, bytes } in batches {
            cursor = Cursor { position, batch: Some(entry.id) };
            gap |= entry.expired;
            if !entry.expired {
                let sealed = bytes.map(|bytes| BASE64_STANDARD.encode(bytes));
                items.push(LogBatch { entry, sealed, cursor: cursor.to_text(&incarnation) });
            }
        }
        if !more
            && trimmed > cursor.position
            && self
                .vault
                .batches_after(caller, cursor.position, 1)
                .await?
                .first()
                .is_none_or(|next| next.position > trimmed)
        {
            cursor = Cursor { position: trimmed, batch: None };
        }
        Ok(LogPage { items, cursor: cursor.to_text(&incarnation), more, gap })
    }
}

/// Append a sealed batch to the clade's log (priced; the owner may copy one in)
///
/// It is kept for 30 days, unless `ttl` says otherwise.
#[utoipa::path(post, path = "/v1/styx/clade/log", tag = "clade", params(WriteParams, PricedHeaders),
    request_body(content = Sealed, content_type = "application/octet-stream"),
    responses((status = 201, description = "The batch is durable", body = VaultEntry)))]
async fn append_batch(
    author: Option<Caller>,
    ask: Ask,
    State(clade): State<Clade>,
    Query(mut params): Query<WriteParams>,
    upload: Upload,
) -> ApiResult<(StatusCode, Reply)> {
    params.ttl.get_or_insert(ObjectType::CladeBatch.default_ttl());
    let reply = clade.vault.append(ObjectType::CladeBatch, author, params, upload, ask).await?;
    if let Some(author) = author {
        clade.hub.announce(&topic(author.owner())).await;
    }
    Ok((StatusCode::CREATED, reply))
}

/// Read the clade's log from a cursor, or wait for its next batch
#[utoipa::path(get, path = "/v1/styx/clade/log", tag = "clade", params(LogParams),
    responses((status = 200, description = "A page, which is empty if the wait ran out", body = LogPage)))]
async fn read_log(
    caller: Caller,
    State(clade): State<Clade>,
    Query(params): Query<LogParams>,
) -> ApiResult<Json<LogPage>> {
    let (limit, wait) = (page_size(params.limit)?, params.wait.unwrap_or(0));
    if wait > MAX_LOG_WAIT {
        return Err(ApiError::invalid(format!("wait must be at most {MAX_LOG_WAIT} seconds")));
    }
    let deadline = Instant::now() + Duration::from_secs(wait.into());
    let mut news = clade.hub.subscribe(&topic(caller.owner()));
    loop {
        let page = clade.page(&caller, params.cursor.as_deref(), limit).await?;
        let left = deadline.saturating_duration_since(Instant::now());
        if !page.items.is_empty() || page.gap || left.is_zero() || clade.closing.is_cancelled() {
            return Ok(Json(page));
        }
        clade.closing.run_until_cancelled(timeout(left.min(POLL_INTERVAL), news.changed())).await;
    }
}
