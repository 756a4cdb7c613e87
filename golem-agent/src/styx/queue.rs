//! The durable queue of sealed objects, and where each stream of them stands.
//!
//! Whatever changes the queue takes its lane's [`Lease`], so one process does it at a time.

use std::{
    fs,
    io::{self, Write},
    path::PathBuf,
};

use rusqlite::params;
use serde::{Deserialize, Serialize};
use shared_proto::{
    api::VaultEntry,
    ids::ObjectId,
    keys::{Keyring, SecretKey},
    limits::{MAX_BLOB_BYTES, MAX_OPENED_BYTES},
    pricing::Ttl,
    sealed::{Header, ObjectType, Opener, Sealer},
    time::Timestamp,
};

use super::State;
use crate::{
    error::{AtPath, Error, ErrorKind, Result},
    events::Events,
    home::{Lane, Lease, files::Draft, sqlite, write_behind},
};

/// How an object is to be kept.
#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Terms {
    /// `None` leaves it to the server: `default_ttl` where that has a price, else for good.
    pub ttl: Option<Ttl>,
    pub default_ttl: Ttl,
    pub renew: bool,
}

/// An upload that Styx has not acknowledged.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Waiting {
    pub id: ObjectId,
    #[serde(rename = "type")]
    pub object_type: ObjectType,
    /// Sealed bytes.
    pub size: u64,
    pub queued_at: Timestamp,
    /// Why the last try failed.
    pub reason: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Parcel {
    pub waiting: Waiting,
    pub epoch: u32,
    pub terms: Terms,
    /// Of the contents, for an object that is made from the Grimoire.
    pub version: Option<String>,
    /// Styx may have it and have charged for it, so it must be sent again as it is.
    pub sent: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Stream {
    /// Of the last object sealed.
    pub sequence: u64,
    /// The last object that Styx acknowledged.
    pub entry: Option<VaultEntry>,
    /// Of that object's contents.
    pub version: Option<String>,
    /// For deltas: those that Styx has acknowledged since the last bundle.
    #[serde(default)]
    pub run: Vec<ObjectId>,
}

/// What sealing takes.
pub struct Author<'a> {
    pub key: &'a SecretKey,
    pub keys: &'a Keyring,
    pub now: Timestamp,
}

/// Passes bytes on, up to a limit.
struct Bounded<W> {
    out: W,
    left: u64,
    limit: &'static str,
}

impl<W: Write> Write for Bounded<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let over =
            || io::Error::new(io::ErrorKind::FileTooLarge, format!("it is over the limit of {}", self.limit));
        self.left = self.left.checked_sub(bytes.len() as u64).ok_or_else(over)?;
        self.out.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }
}

impl State {
    pub(super) fn parcel_path(&self, object_type: ObjectType, id: ObjectId) -> PathBuf {
        self.home.queue(Lane::of(object_type)).join(id.to_string())
    }

    /// Oldest first.
    pub fn parcels(&self) -> Result<Vec<Parcel>> {
        let mut select = self.db.prepare("SELECT json FROM queue ORDER BY place")?;
        select.query_and_then([], |row| Ok(serde_json::from_str(&row.get::<_, String>(0)?)?))?.collect()
    }

    pub fn stream(&self, object_type: ObjectType) -> Result<Stream> {
        let select = "SELECT json FROM streams WHERE type = ?1";
        Ok(sqlite::json(&self.db, select, [object_type.as_str()])?.unwrap_or_default())
    }

    fn save_stream(&self, object_type: ObjectType, stream: &Stream) -> Result<()> {
        self.db.execute(
            "REPLACE INTO streams VALUES (?1, ?2)",
            [object_type.as_str(), &serde_json::to_string(stream)?],
        )?;
        Ok(())
    }

    /// The last bundle or delta that Styx acknowledged, which the next delta builds on.
    pub fn backup_tip(&self) -> Result<Stream> {
        let deltas = self.stream(ObjectType::Delta)?;
        if deltas.run.is_empty() { self.stream(ObjectType::Bundle) } else { Ok(deltas) }
    }

    /// Makes sure that the next object of its type is numbered after `entry`.
    pub fn continue_after(&self, _: &Lease, entry: &VaultEntry) -> Result<()> {
        let stream = self.stream(entry.object_type)?;
        // The number is the server's word, and must leave room to count on.
        if (stream.sequence + 1..u32::MAX.into()).contains(&entry.sequence) {
            self.save_stream(entry.object_type, &Stream { sequence: entry.sequence, ..stream })?;
        }
        Ok(())
    }

    /// Writes over the row of `id`, keeping its place, or adds one at the end.
    pub(super) fn save_parcel(&self, _: &Lease, id: ObjectId, parcel: &Parcel) -> Result<()> {
        self.db.execute(
            "INSERT INTO queue (id, json) VALUES (?1, ?3) ON CONFLICT (id) DO UPDATE SET id = ?2, json = ?3",
            params![id.to_string(), parcel.waiting.id.to_string(), serde_json::to_string(parcel)?],
        )?;
        Ok(())
    }

    /// Seals what `write` writes into the queue's folder. Gives its size and what `write` gave.
    fn seal<T>(
        &self,
        header: &Header,
        author: &Author,
        write: impl FnOnce(&mut dyn Write) -> Result<T>,
    ) -> Result<(u64, T)> {
        let draft = Draft::new(&self.parcel_path(header.object_type, header.id))?;
        let file = Bounded { out: draft.file(), left: MAX_BLOB_BYTES, limit: "1 GiB when compressed" };
        let sealer = Sealer::new(file, header, author.keys.newest())?;
        let mut content = Bounded { out: sealer, left: MAX_OPENED_BYTES, limit: "16 GiB before compression" };
        let written = write_behind(&mut content, write)?;
        let size = MAX_BLOB_BYTES - content.out.finish(author.key)?.left;
        draft.replace()?;
        Ok((size, written))
    }

    /// Seals an object and queues it, durably. `write` gives the version of what it wrote, if that has one:
    /// then the object takes the place of older ones of its type that were never sent.
    pub fn enqueue(
        &self,
        lease: &Lease,
        author: &Author,
        object_type: ObjectType,
        terms: Terms,
        write: impl FnOnce(&mut dyn Write) -> Result<Option<String>>,
    ) -> Result<ObjectId> {
        let mut stream = self.stream(object_type)?;
        // Readers take a jump in the numbers of a clade's batches for a loss.
        let is_unsent =
            |parcel: &Parcel| parcel.waiting.object_type == ObjectType::CladeBatch && !parcel.sent;
        if object_type != ObjectType::CladeBatch || !self.parcels()?.iter().any(is_unsent) {
            stream.sequence += 1;
        }
        let previous =
            if object_type == ObjectType::Delta { self.backup_tip()?.entry } else { stream.entry.clone() };
        let first = Header::new(object_type, author.keys, author.key.address().into(), author.now);
        let header = Header { sequence: stream.sequence, previous: previous.map(|entry| entry.id), ..first };
        let (size, version) = self.seal(&header, author, write)?;

        let tx = sqlite::begin(&self.db)?;
        for older in self.parcels()? {
            let is_replaced = version.is_some() && older.waiting.object_type == object_type && !older.sent;
            if is_replaced
                || (object_type, older.waiting.object_type) == (ObjectType::Bundle, ObjectType::Delta)
            {
                self.delete_row(older.waiting.id)?;
            }
        }
        let waiting = Waiting { id: header.id, object_type, size, queued_at: author.now, reason: None };
        self.save_parcel(
            lease,
            header.id,
            &Parcel { waiting, epoch: header.epoch, terms, version, sent: false },
        )?;
        self.save_stream(object_type, &stream)?;
        tx.commit()?;
        self.tidy(lease)?;
        Ok(header.id)
    }

    /// Seals the parcel again under the newest key, as a new object in the same place of its stream.
    /// It may have been sealed under `earlier` keys, which are not among the author's.
    pub(super) fn reseal(
        &self,
        lease: &Lease,
        author: &Author,
        earlier: Option<&Keyring>,
        parcel: &mut Parcel,
        events: &Events,
    ) -> Result<()> {
        let (old, path) =
            (parcel.waiting.id, self.parcel_path(parcel.waiting.object_type, parcel.waiting.id));
        let open = |keys| {
            Opener::new(
                events.reading("Resealing", parcel.waiting.size, fs::File::open(&path).at(&path)?),
                keys,
            )
            .at(&path)
        };
        let mut content = open(author.keys).or_else(|error| earlier.map_or(Err(error), open))?;
        let Header { object_type, golem, sequence, previous, .. } = *content.header();
        let header =
            Header { sequence, previous, ..Header::new(object_type, author.keys, golem, author.now) };
        let (size, _) = self.seal(&header, author, |out| io::copy(&mut content, out).at(&path))?;
        let waiting = Waiting { id: header.id, size, ..parcel.waiting.clone() };
        let resealed = Parcel { waiting, epoch: header.epoch, sent: false, ..parcel.clone() };
        self.save_parcel(lease, old, &resealed)?;
        *parcel = resealed;
        Ok(())
    }

    /// Takes a delivered parcel off the queue. `also` runs in the same transaction.
    pub(super) fn acknowledge(
        &self,
        _: &Lease,
        parcel: &Parcel,
        entry: &VaultEntry,
        also: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let tx = sqlite::begin(&self.db)?;
        let object_type = parcel.waiting.object_type;
        let mut stream = Stream {
            entry: Some(entry.clone()),
            version: parcel.version.clone(),
            ..self.stream(object_type)?
        };
        match object_type {
            ObjectType::Delta => stream.run.push(entry.id),
            ObjectType::Bundle => self.save_stream(
                ObjectType::Delta,
                &Stream { run: Vec::new(), ..self.stream(ObjectType::Delta)? },
            )?,
            _ => {}
        }
        self.save_stream(object_type, &stream)?;
        self.delete_row(parcel.waiting.id)?;
        also()?;
        Ok(tx.commit()?)
    }

    pub fn cancel(&self, lease: &Lease, id: ObjectId) -> Result<()> {
        if !self.delete_row(id)? {
            return Err(Error::new(ErrorKind::NotFound, format!("no upload {id} is waiting")));
        }
        self.tidy(lease)
    }

    fn delete_row(&self, id: ObjectId) -> Result<bool> {
        Ok(self.db.execute("DELETE FROM queue WHERE id = ?1", [id.to_string()])? > 0)
    }

    /// Removes the files that no row names: delivered, replaced, or left by a crash.
    pub(super) fn tidy(&self, lease: &Lease) -> Result<()> {
        let wanted: Vec<_> = self
            .parcels()?
            .iter()
            .map(|parcel| self.parcel_path(parcel.waiting.object_type, parcel.waiting.id))
            .collect();
        for file in fs::read_dir(self.home.queue(lease.lane)).into_iter().flatten() {
            let path = file?.path();
            if !wanted.contains(&path) {
                fs::remove_file(&path).at(&path)?;
            }
        }
        Ok(())
    }
}
