//! Entries as they are stored, and what their own lineage does with them.

use std::{collections::HashSet, sync::LazyLock};

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use shared_proto::{
    api::{Contribution, ContributionPage, NoteState, PageParams, Retraction, Tally},
    grimoire::{DecayClass, Kind, Regime},
    ids::{Bytes32, EntryId, LetheId, LineageHash, OwnerId, Pseudonym},
    lethe::{DomainName, MAX_RETRACTED},
    time::Timestamp,
};
use shared_search::{index::unpack, sap::Sap};

use super::{Lethe, index, keys::Keys, lineages, publish::RELEASE_JOB, review::Finding, votes};
use crate::{
    backends::{
        db::{Db, Json, Row, Sql, Target, Tx, sql},
        search::Space,
    },
    http::{ApiError, ApiResult, malformed_cursor, page_size},
    jobs,
};

/// Entries that one statement looks up.
pub const LOOKUP: usize = 50;

#[derive(Clone, Serialize, Deserialize)]
pub struct Traits {
    pub kind: Kind,
    /// As its author stated it.
    pub confidence: f64,
    pub decay_class: DecayClass,
    pub regimes: Vec<Regime>,
    pub bloodstain: bool,
}

pub struct Stored {
    pub id: LetheId,
    pub domain: DomainName,
    pub lineage: LineageHash,
    pub pseudonym: Pseudonym,
    pub term: u32,
    pub state: NoteState,
    pub traits: Traits,
    pub fingerprint: Bytes32,
    pub epoch: u32,
    pub sealed: Option<Vec<u8>>,
    pub model: Option<String>,
    pub vectors: Option<Vec<u8>>,
    pub cleared: bool,
    pub released: bool,
    pub source: Option<Bytes32>,
    pub published_at: Timestamp,
}

impl Stored {
    pub fn read(row: &Row) -> Result<Self> {
        Ok(Self {
            id: row.get("id")?,
            domain: row.get("domain")?,
            lineage: row.get("lineage")?,
            pseudonym: row.get("pseudonym")?,
            term: row.get("term")?,
            state: row.get("state")?,
            traits: row.get::<Json<_>>("traits")?.0,
            fingerprint: row.get("fingerprint")?,
            epoch: row.get("epoch")?,
            sealed: row.maybe("sealed")?,
            model: row.maybe("model")?,
            vectors: row.maybe("vectors")?,
            cleared: row.get("cleared")?,
            released: row.get("released")?,
            source: row.maybe("source")?,
            published_at: row.get("published_at")?,
        })
    }

    /// Whether it is for readers, unless the votes say otherwise.
    pub fn is_out(&self) -> bool {
        matches!(self.state, NoteState::Published | NoteState::Suppressed)
    }

    /// `None` once it has ended.
    pub fn text(&self, keys: &Keys) -> Result<Option<String>> {
        let key = keys.domain(&self.domain, self.epoch);
        let open = |sealed| {
            key.open(&self.id.0, sealed).with_context(|| format!("the Lethe entry {} is damaged", self.id))
        };
        self.sealed.as_deref().map(open).transpose()
    }

    /// Its unit vectors from that model, in the model's own order and still perturbed. They are never stored so.
    pub fn units(&self, keys: &Keys, space: Option<&Space>) -> Vec<Vec<f32>> {
        let sap = Sap::new(keys.domain(&self.domain, self.epoch).for_vectors());
        let space = space.filter(|space| Some(&space.model) == self.model.as_ref());
        let hidden = space.zip(self.vectors.as_ref()).map(|(space, bytes)| unpack(bytes, space.dimensions));
        hidden.iter().flatten().map(|vector| sap.reveal(vector)).collect()
    }

    pub fn view(&self, keys: &Keys, votes: Tally) -> Result<Contribution> {
        Ok(Contribution {
            id: self.id,
            domain: self.domain.clone(),
            state: self.state,
            content: self.text(keys)?,
            kind: self.traits.kind,
            pseudonym: self.pseudonym,
            published_at: (self.state != NoteState::Waiting).then(|| super::hour(self.published_at)),
            bloodstain: self.traits.bloodstain,
            votes,
        })
    }
}

pub fn missing(id: LetheId) -> ApiError {
    ApiError::not_found(format!("entry {id} in Lethe"))
}

pub async fn find(on: impl Into<Target<'_>>, id: LetheId) -> Result<Option<Stored>> {
    let row = sql("SELECT * FROM lethe_entries WHERE id = $1").bind(id).optional(on).await?;
    row.as_ref().map(Stored::read).transpose()
}

/// `$1` to `$50`.
pub fn id_list() -> String {
    (1..=LOOKUP).map(|place| format!("${place}")).collect::<Vec<_>>().join(", ")
}

/// For a statement with an [`id_list`].
pub fn bind_ids(statement: Sql, ids: &[LetheId]) -> Sql {
    (0..LOOKUP).fold(statement, |statement, place| statement.bind(ids.get(place).copied()))
}

/// Up to [`LOOKUP`] entries, each with its lineage's count of suspensions and its last review.
pub async fn look_up(db: &Db, ids: &[LetheId]) -> Result<Vec<(Stored, u32, Finding)>> {
    static SELECT: LazyLock<String> = LazyLock::new(|| {
        let from = "lethe_entries e JOIN lethe_lineages l ON l.lineage = e.lineage";
        format!("SELECT e.*, l.suspensions, l.verdict FROM {from} WHERE e.id IN ({})", id_list())
    });
    let rows = bind_ids(sql(&SELECT), ids).all(db).await?;
    rows.iter().map(|row| Ok((Stored::read(row)?, row.get("suspensions")?, Finding::read(row)?))).collect()
}

/// Takes an entry's words out. Its votes stay, so that withdrawing it does not clear its author's record.
/// `for_good` keeps its source from being published again unasked.
pub async fn end(
    tx: &mut Tx,
    entry: &Stored,
    state: NoteState,
    for_good: bool,
    now: Timestamp,
) -> Result<()> {
    let position = index::announce(tx, &entry.domain, now).await?;
    let update =
        sql("UPDATE lethe_entries SET state = $2, sealed = NULL, vectors = NULL, model = NULL, source = $3,
         position = $4, released = released * $5 WHERE id = $1");
    let source = for_good.then(|| entry.source.unwrap_or(entry.fingerprint));
    update
        .bind(entry.id)
        .bind(state)
        .bind(source)
        .bind(position)
        .bind(state != NoteState::Expired)
        .run(tx)
        .await?;
    if entry.state == NoteState::Published && state != NoteState::Removed {
        // The next lineage to have said the same now says it.
        let next = sql("UPDATE lethe_entries SET state = 'waiting' WHERE id = (SELECT id FROM lethe_entries
             WHERE fingerprint = $1 AND state = 'duplicate' ORDER BY published_at LIMIT 1) RETURNING id");
        if let Some(row) = next.bind(entry.fingerprint).optional(&mut *tx).await? {
            jobs::start(tx, RELEASE_JOB, &row.get::<String>("id")?, now).await?;
        }
    }
    Ok(())
}

/// Withdraws the entries that `select` gives, whose lineage is locked, and says how many they were.
pub async fn withdraw_all(tx: &mut Tx, select: Sql, for_good: bool, now: Timestamp) -> Result<u64> {
    let rows = select.all(&mut *tx).await?;
    for row in &rows {
        end(tx, &Stored::read(row)?, NoteState::Withdrawn, for_good, now).await?;
    }
    Ok(rows.len() as u64)
}

pub fn source_hash(keys: &Keys, lineage: LineageHash, source: EntryId) -> Bytes32 {
    keys.hash("source", &[&lineage.0, &source.0])
}

pub fn drawn_from(source: Bytes32) -> Sql {
    sql("SELECT * FROM lethe_entries WHERE source = $1 AND sealed IS NOT NULL").bind(source)
}

impl Lethe {
    pub(super) async fn views(&self, entries: &[Stored]) -> Result<Vec<Contribution>> {
        let (keys, mut views) = (self.keys().await?, Vec::new());
        for some in entries.chunks(LOOKUP) {
            let tallies =
                votes::tallies(&self.db, &some.iter().map(|entry| entry.id).collect::<Vec<_>>()).await?;
            for entry in some {
                views.push(entry.view(keys, tallies.get(&entry.id).copied().unwrap_or_default())?);
            }
        }
        Ok(views)
    }

    /// Newest first. Entries have no number in common, which would tell who published next to whom.
    pub(super) async fn contributions(
        &self,
        owner: OwnerId,
        params: &PageParams,
    ) -> ApiResult<ContributionPage> {
        let (limit, lineage) = (page_size(params.limit)?, self.keys().await?.lineage(owner));
        let after = params
            .cursor
            .as_deref()
            .map(str::parse::<LetheId>)
            .transpose()
            .map_err(|_| malformed_cursor())?;
        let select = sql("SELECT * FROM lethe_entries WHERE lineage = $1 AND (CAST($2 AS TEXT) IS NULL OR (published_at, id) <
             (SELECT published_at, id FROM lethe_entries WHERE id = $2 AND lineage = $1))
             ORDER BY published_at DESC, id DESC LIMIT $3");
        let rows = select.bind(lineage).bind(after).bind(limit + 1).all(&self.db).await?;
        let entries = rows.iter().take(limit as usize).map(Stored::read).collect::<Result<Vec<_>>>()?;
        let next_cursor =
            entries.last().filter(|_| rows.len() > entries.len()).map(|last| last.id.to_string());
        Ok(ContributionPage { items: self.views(&entries).await?, next_cursor })
    }

    pub(super) async fn withdraw(&self, owner: OwnerId, id: LetheId) -> ApiResult<()> {
        let lineage = self.keys().await?.lineage(owner);
        find(&self.db, id).await?.filter(|entry| entry.lineage == lineage).ok_or_else(|| missing(id))?;
        let mut tx = self.db.begin().await?;
        lineages::lock(&mut tx, lineage).await?;
        let select = sql("SELECT * FROM lethe_entries WHERE id = $1 AND sealed IS NOT NULL").bind(id);
        withdraw_all(&mut tx, select, true, self.clock.now()).await?;
        Ok(tx.commit().await?)
    }

    /// Withdraws whatever any of the owner's golems published from these entries.
    pub(super) async fn retract(
        &self,
        owner: OwnerId,
        Retraction { sources, for_good }: Retraction,
    ) -> ApiResult<u64> {
        if sources.len() > MAX_RETRACTED {
            return Err(ApiError::invalid(format!("a retraction takes {MAX_RETRACTED} sources")));
        }
        if self.is_unused().await? {
            return Ok(0);
        }
        let (keys, mut withdrawn) = (self.keys().await?, 0);
        let lineage = keys.lineage(owner);
        let select = sql(
            "SELECT source FROM lethe_entries WHERE lineage = $1 AND sealed IS NOT NULL AND source IS NOT NULL",
        );
        let rows = select.bind(lineage).all(&self.db).await?;
        let held = rows.iter().map(|row| row.get("source")).collect::<Result<HashSet<Bytes32>>>()?;
        let sources =
            sources.iter().filter(|_| !held.is_empty()).map(|source| source_hash(keys, lineage, *source));
        for source in sources.filter(|source| held.contains(source)) {
            let mut tx = self.db.begin().await?;
            lineages::lock(&mut tx, lineage).await?;
            withdrawn += withdraw_all(&mut tx, drawn_from(source), for_good, self.clock.now()).await?;
            tx.commit().await?;
        }
        Ok(withdrawn)
    }
}
