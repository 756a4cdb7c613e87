//! Wraps the secrets that the database holds, under `STYX_MASTER_KEY`.
//!
//! A wrapped secret is `v1.KEY_ID.BASE64`, of a salt and then AES-256-GCM under a key derived from that salt.

use std::{io::Write, os::unix::fs::OpenOptionsExt, path::Path, sync::Arc};

use aes_gcm::{Aes256Gcm, KeyInit, aead::Aead};
use anyhow::{Context, Result, anyhow, bail};
use base64::{Engine, prelude::BASE64_STANDARD_NO_PAD};
use shared_proto::ids::Bytes32;
use zeroize::Zeroizing;

use super::{
    blobs::create_dir_durably,
    db::{Db, Tx, sql},
    meta,
};
use crate::config::{MasterKey, MasterKeyConfig};

/// The fact that shows whether a key is this database's.
const CHECK: &str = "master_key_check";

/// Each column of wrapped secrets: how to list its rows, as `id` and `wrapped`, and how to swap one's value.
/// A secret is wrapped under its row's id, so it cannot be moved to another.
const COLUMNS: &[(&str, &str)] = &[
    (
        "SELECT id, pending AS wrapped FROM payments WHERE pending IS NOT NULL",
        "UPDATE payments SET pending = $3 WHERE id = $1 AND pending = $2",
    ),
    (
        "SELECT id, signature AS wrapped FROM withdrawals WHERE signature IS NOT NULL",
        "UPDATE withdrawals SET signature = $3 WHERE id = $1 AND signature = $2",
    ),
    (
        "SELECT id, artifact_key AS wrapped FROM listings WHERE artifact_key IS NOT NULL",
        "UPDATE listings SET artifact_key = $3 WHERE id = $1 AND artifact_key = $2",
    ),
    (
        "SELECT key AS id, value AS wrapped FROM meta WHERE key IN ('market_key', 'lethe_key')",
        "UPDATE meta SET value = $3 WHERE key = $1 AND value = $2",
    ),
    // Last, so that a rotation that is cut short still needs the previous key.
    (
        "SELECT key AS id, value AS wrapped FROM meta WHERE key = 'master_key_check'",
        "UPDATE meta SET value = $3 WHERE key = $1 AND value = $2",
    ),
];

fn derive(key: &MasterKey, salt: &[u8], info: &[&[u8]]) -> Zeroizing<[u8; 32]> {
    let mut derived = Zeroizing::new([0; 32]);
    let hkdf = hkdf::Hkdf::<sha2::Sha256>::new(Some(salt), &*key.0);
    hkdf.expand_multi_info(info, &mut *derived).expect("32 bytes are within HKDF's limit");
    derived
}

fn prefix(key: &MasterKey) -> String {
    format!("v1.{}.", &Bytes32(*derive(key, b"", &[b"styx/v1/master-id"])).to_string()[2..10])
}

/// Names the fact that the key of this secret was given up.
fn lost_key(wrapped: &str) -> String {
    format!("lost_master_key:{}", wrapped.split('.').nth(1).unwrap_or_default())
}

/// Each key encrypts once, so the nonce can be zero.
fn cipher(key: &MasterKey, salt: &[u8], id: &str) -> Aes256Gcm {
    Aes256Gcm::new((&*derive(key, salt, &[b"styx/v1/secret", id.as_bytes()])).into())
}

/// The current key, then any previous one.
#[derive(Clone)]
pub struct Secrets(Arc<[MasterKey]>);

impl Secrets {
    /// Refuses keys that are not this database's.
    pub async fn unlock(db: &Db, config: &MasterKeyConfig) -> Result<Self> {
        let current = match &config.current {
            Some(key) => key.clone(),
            None => from_file(&config.file, meta::get(db, CHECK).await?.is_none())?,
        };
        let secrets = Self([current].into_iter().chain(config.previous.clone()).collect());
        secrets.check(db, config).await.map(|()| secrets)
    }

    /// Has a database that has no key take the current one as its own.
    pub async fn adopt(&self, db: &Db, config: &MasterKeyConfig) -> Result<()> {
        if meta::get(db, CHECK).await?.is_none() {
            for (list, _) in COLUMNS {
                for row in sql(list).all(db).await? {
                    meta::settle(db, &lost_key(&row.get::<String>("wrapped")?), "").await?;
                }
            }
        }
        meta::settle(db, CHECK, &self.wrap(CHECK, b"")).await?;
        self.check(db, config).await
    }

    /// Whether the secret is under a key that the operator gave up, rather than one that it left out just now.
    pub async fn is_lost(&self, db: &Db, id: &str, wrapped: &str) -> Result<bool> {
        if self.unwrap(id, wrapped).is_ok() {
            return Ok(false);
        }
        Ok(meta::get(db, CHECK).await?.is_none() || meta::get(db, &lost_key(wrapped)).await?.is_some())
    }

    /// A secret of the whole server's, which is made when it is first asked for. `COLUMNS` must list its name.
    pub async fn of_server(&self, db: &Db, name: &str) -> Result<Zeroizing<Vec<u8>>> {
        let wrapped = match meta::get(db, name).await? {
            Some(wrapped) => wrapped,
            None => meta::settle(db, name, &self.wrap(name, &Bytes32::random().0)).await?,
        };
        self.unwrap(name, &wrapped)
    }

    /// If such a secret is under a key that was given up: the transaction that drops it, for what must go with it.
    pub async fn drop_if_lost(&self, db: &Db, name: &str) -> Result<Option<Tx>> {
        let Some(wrapped) = meta::get(db, name).await? else { return Ok(None) };
        if !self.is_lost(db, name, &wrapped).await? {
            return Ok(None);
        }
        let mut tx = db.begin().await?;
        let delete = sql("DELETE FROM meta WHERE key = $1 AND value = $2").bind(name).bind(wrapped);
        Ok((delete.run(&mut tx).await? == 1).then_some(tx))
    }

    /// Fails too once a rotation has left this server's keys behind.
    pub async fn check(&self, db: &Db, config: &MasterKeyConfig) -> Result<()> {
        if meta::get(db, CHECK).await?.is_some_and(|check| self.unwrap(CHECK, &check).is_err()) {
            let source = config
                .current
                .as_ref()
                .map_or(config.file.display().to_string(), |_| "STYX_MASTER_KEY".into());
            bail!(
                "{source} is not this database's master key. To change keys, or to open a dump from before a change, \
                 give the old one as STYX_MASTER_KEY_PREVIOUS and run `admin rotate-master-key`"
            );
        }
        Ok(())
    }

    /// Describes each stored secret that these keys do not open.
    pub async fn audit(&self, db: &Db) -> Result<Vec<String>> {
        let mut faults = Vec::new();
        for (list, _) in COLUMNS {
            for row in sql(list).all(db).await? {
                let unopened = self.unwrap(&row.get::<String>("id")?, &row.get::<String>("wrapped")?).err();
                faults.extend(unopened.map(|error| {
                    format!(
                        "{error}; give that as STYX_MASTER_KEY_PREVIOUS, and run `admin rotate-master-key`"
                    )
                }));
            }
        }
        Ok(faults)
    }

    pub fn wrap(&self, id: &str, secret: &[u8]) -> String {
        let salt = shared_proto::random::<16>();
        let sealed =
            cipher(&self.0[0], &salt, id).encrypt(&[0; 12].into(), secret).expect("a secret is small");
        prefix(&self.0[0]) + &BASE64_STANDARD_NO_PAD.encode([&salt[..], &sealed].concat())
    }

    pub fn unwrap(&self, id: &str, wrapped: &str) -> Result<Zeroizing<Vec<u8>>> {
        let found = self.0.iter().find_map(|key| Some((key, wrapped.strip_prefix(&prefix(key))?)));
        let (key, encoded) =
            found.with_context(|| format!("the secret of {id} is under another master key"))?;
        let open = || {
            let bytes = BASE64_STANDARD_NO_PAD.decode(encoded).ok()?;
            let (salt, sealed) = bytes.split_at_checked(16)?;
            cipher(key, salt, id).decrypt(&[0; 12].into(), sealed).ok()
        };
        open().map(Zeroizing::new).with_context(|| format!("the secret of {id} is damaged"))
    }

    /// Wraps under the current key whatever the previous one opens, and says how many secrets that was.
    /// Safe beside servers.
    pub async fn rotate(&self, db: &Db) -> Result<u64> {
        let mut moved = 0;
        for (list, swap) in COLUMNS {
            for row in sql(list).all(db).await? {
                let (id, old) = (row.get::<String>("id")?, row.get::<String>("wrapped")?);
                if !old.starts_with(&prefix(&self.0[0]))
                    && let Ok(secret) = self.unwrap(&id, &old)
                {
                    let new = self.wrap(&id, &secret);
                    moved += db.write(sql(swap).bind(id).bind(old).bind(new)).await?;
                }
            }
        }
        Ok(moved)
    }
}

fn from_file(path: &Path, may_make: bool) -> Result<MasterKey> {
    if may_make && !path.exists() {
        make(path).with_context(|| format!("could not make {}", path.display()))?;
    }
    let text = std::fs::read_to_string(path).map(Zeroizing::new);
    let text =
        text.with_context(|| format!("STYX_MASTER_KEY is not set, and {} cannot be read", path.display()))?;
    text.trim_start_matches('\u{feff}').parse().map_err(|advice| anyhow!("{}: {advice}", path.display()))
}

/// The file appears whole or not at all, and never in place of one that another process made.
fn make(path: &Path) -> std::io::Result<()> {
    let folder = std::path::absolute(path)?.with_file_name("");
    create_dir_durably(&folder)?;
    let draft = path.with_extension(std::process::id().to_string());
    let mut file =
        std::fs::File::options().write(true).create(true).truncate(true).mode(0o600).open(&draft)?;
    writeln!(file, "{}", &Bytes32::random().to_string()[2..])?;
    file.sync_all()?;
    let linked = std::fs::hard_link(&draft, path);
    // Not every file system has hard links.
    if linked.is_err() && !path.exists() {
        std::fs::rename(&draft, path)?
    } else {
        std::fs::remove_file(&draft)?
    }
    std::fs::File::open(folder)?.sync_all()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn secrets(keys: &[u8]) -> Secrets {
        Secrets(keys.iter().map(|byte| MasterKey([*byte; 32].into())).collect())
    }

    #[test]
    fn a_secret_opens_only_under_its_key_and_in_its_row() {
        let wrapped = secrets(&[1]).wrap("a", b"secret");
        assert_eq!(*secrets(&[2, 1]).unwrap("a", &wrapped).unwrap(), b"secret");
        assert!(secrets(&[2]).unwrap("a", &wrapped).is_err() && secrets(&[1]).unwrap("b", &wrapped).is_err());
    }

    #[test]
    fn a_frozen_secret_opens() {
        assert_eq!(
            *secrets(&[1])
                .unwrap("a", "v1.4e56563e.BwcHBwcHBwcHBwcHBwcHB7NGxFtnIzr5YOSVGF/gpzzIW5NhihI")
                .unwrap(),
            b"secret"
        );
    }
}
