//! A golem's folder, its settings, and careful ways to read and write files.

mod behind;
mod delegation;
pub mod files;
mod lethe;
mod life;
mod model;
mod reasoner;
mod settings;
mod settings_text;
pub mod sqlite;
pub mod text;
mod values;

use std::{
    fs::{File, TryLockError},
    path::{Path, PathBuf},
};

pub use behind::write_behind;
pub use delegation::Delegation;
pub use lethe::LetheSettings;
pub use life::{LEAST_RESERVE, LifeSettings, Review, VoiceSettings};
pub use model::{Model, ModelSettings};
pub use reasoner::{Provider, ReasonerConfig};
pub use settings::{Budget, Config, Settings};
use shared_proto::{keys::SecretKey, sealed::ObjectType};
pub use values::checked_url;

use crate::{
    error::{AtPath, Error, ErrorKind, Result},
    events::Events,
};

#[derive(Clone)]
pub struct Home(PathBuf);

impl Home {
    pub fn new(root: &Path) -> Self {
        Self(root.to_owned())
    }

    pub fn root(&self) -> &Path {
        &self.0
    }

    pub fn config(&self) -> PathBuf {
        self.0.join("golem.toml")
    }

    pub fn key(&self) -> PathBuf {
        self.0.join("golem.key")
    }

    pub fn grimoire(&self) -> PathBuf {
        self.0.join("grimoire.db")
    }

    pub fn index(&self) -> PathBuf {
        self.0.join("index.db")
    }

    /// Vectors that came with a backup, until the index has taken them.
    pub fn carried(&self) -> PathBuf {
        self.0.join("vectors.jsonl")
    }

    pub fn state(&self) -> PathBuf {
        self.0.join("styx.db")
    }

    pub fn playbook(&self) -> PathBuf {
        self.0.join("PLAYBOOK.md")
    }

    /// How the owner would have the golem go about its work. It is read once, at birth.
    pub fn persona(&self) -> PathBuf {
        self.0.join("PERSONA.md")
    }

    /// What a Sleepwalker watches, how often, and what it sells.
    pub fn strategy(&self) -> PathBuf {
        self.0.join("STRATEGY.md")
    }

    /// What the voice would have posted.
    pub fn drafts(&self) -> PathBuf {
        self.0.join("drafts")
    }

    pub fn api_token(&self) -> PathBuf {
        self.0.join("api.token")
    }

    /// Where the local API listens, while it does.
    pub fn api_url(&self) -> PathBuf {
        self.0.join("api.url")
    }

    /// The owner's own mental models.
    pub fn mental_models(&self) -> PathBuf {
        self.0.join("models.jsonl")
    }

    pub fn mental_model_index(&self) -> PathBuf {
        self.0.join("models.db")
    }

    /// Where what was bought is kept, unless its buyer names a file.
    pub fn purchases(&self) -> PathBuf {
        self.0.join("purchases")
    }

    pub fn queue(&self, lane: Lane) -> PathBuf {
        self.0.join(if lane == Lane::Vault { "queue" } else { "outbox" })
    }

    /// Waits until no other process is setting up this home or uploading from it. The system frees the
    /// lease when its holder ends, however it ends.
    pub fn lease(&self, events: &Events) -> Result<Lease> {
        self.lock("lease", |file| {
            events.notice("Waiting for another process that is using this golem's queue.");
            Ok(file.lock()?)
        })
    }

    pub fn gateway_token(&self) -> PathBuf {
        self.0.join("gateway.token")
    }

    /// The gateway's base URL, which has that token in it.
    pub fn gateway_url(&self) -> PathBuf {
        self.0.join("gateway.url")
    }

    pub fn gateway_lease(&self) -> Result<Lease> {
        self.lock("relaying", |_| {
            Err(Error::new(ErrorKind::WrongState, "another `golem gateway` is working in this home"))
        })
    }

    /// Waits until no other process is at the work of this name.
    pub fn turn(&self, work: &str) -> Result<Lease> {
        self.lock(work, |file| Ok(file.lock()?))
    }

    /// For reading `PLAYBOOK.md` into a version, so that what the Curator has just written is not taken for the owner's.
    pub fn playbook_turn(&self) -> Result<Lease> {
        self.turn("versioning")
    }

    /// Like [`Home::lease`], for [`Lane::Clade`].
    pub fn clade_lease(&self) -> Result<Lease> {
        let mut lease = self.turn("sharing")?;
        lease.lane = Lane::Clade;
        Ok(lease)
    }

    /// The right to do this home's background work.
    pub fn worker(&self) -> Result<Lease> {
        self.sole("worker")
    }

    /// Whether another handle holds [`Home::worker`].
    pub fn has_worker(&self) -> bool {
        File::open(self.0.join("worker")).is_ok_and(|file| {
            let is_held = matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock));
            let _ = file.unlock();
            is_held
        })
    }

    /// The right to serve this home's local API.
    pub fn api_lease(&self) -> Result<Lease> {
        self.sole("serving")
    }

    /// The right to follow this home's chain.
    pub fn watch_lease(&self) -> Result<Lease> {
        self.sole("watching")
    }

    fn sole(&self, name: &str) -> Result<Lease> {
        self.lock(name, |file| {
            // Only a glance by `has_worker` shares the lock, and that ends at once.
            while file.try_lock_shared().is_ok() {
                file.unlock()?;
                if file.try_lock().is_ok() {
                    return Ok(());
                }
                std::thread::yield_now();
            }
            Err(Error::new(ErrorKind::WrongState, "another `golem run` is working in this home"))
        })
    }

    fn lock(&self, name: &str, if_held: impl FnOnce(&File) -> Result<()>) -> Result<Lease> {
        let path = self.0.join(name);
        let file = File::options().create(true).append(true).open(&path).at(&path)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::Error(error)) => return Err(error).at(&path),
            Err(TryLockError::WouldBlock) => if_held(&file).at(&self.0)?,
        }
        Ok(Lease { file, lane: Lane::Vault })
    }
}

/// Proof of [`Home::lease`], which lasts until this is dropped.
pub struct Lease {
    file: File,
    pub lane: Lane,
}

impl Drop for Lease {
    fn drop(&mut self) {
        // Closing is not enough while a child that another thread is starting has a copy of the file.
        let _ = self.file.unlock();
    }
}

/// A part of the queue. Each has its own lease, so that no warning waits behind a large upload.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Lane {
    Vault,
    Clade,
}

impl Lane {
    pub fn of(object_type: ObjectType) -> Self {
        if object_type == ObjectType::CladeBatch { Self::Clade } else { Self::Vault }
    }
}

/// Reads a file that holds a private key as hex, whatever editor saved it.
pub fn read_key(path: &Path) -> Result<SecretKey> {
    let text = text::read_secret(path)?;
    text.trim().trim_matches(['"', '\'']).parse::<SecretKey>().at(path)
}

/// Gives the key in the file, and whether the file was missing and the key is new.
pub fn read_or_make_key(path: &Path) -> Result<(SecretKey, bool)> {
    if !path.exists() {
        let key = SecretKey::generate();
        let text = zeroize::Zeroizing::new(format!("0x{}\n", key.expose_hex().as_str()));
        if files::write_new(path, text.as_bytes())? {
            return Ok((key, true));
        }
    }
    Ok((read_key(path)?, false))
}
