//! The marketplace's own secret, from which come the key of its tokens and that of its vectors.

use anyhow::Result;
use shared_proto::{ids::Bytes32, market::ArtifactKey};
use shared_search::sap::Sap;
use zeroize::Zeroizing;

use super::{Market, listings::Stored};
use crate::backends::{db::sql, meta};

/// The fact that holds it, under the master key. It is made when it is first needed.
const SECRET: &str = "market_key";

pub struct Keys {
    pub tokens: Zeroizing<[u8; 32]>,
    pub sap: Sap,
}

impl Market {
    pub(super) async fn keys(&self) -> Result<&Keys> {
        let load = async || {
            let wrapped = match meta::get(&self.db, SECRET).await? {
                Some(wrapped) => wrapped,
                None => {
                    meta::settle(&self.db, SECRET, &self.secrets.wrap(SECRET, &Bytes32::random().0)).await?
                }
            };
            let hkdf = hkdf::Hkdf::<sha2::Sha256>::new(None, &self.secrets.unwrap(SECRET, &wrapped)?);
            let [tokens, sap] = ["styx/v1/access", "styx/v1/sap"].map(|label| {
                let mut key = Zeroizing::new([0; 32]);
                hkdf.expand(label.as_bytes(), &mut *key).expect("32 bytes are within HKDF's limit");
                key
            });
            Ok(Keys { tokens, sap: Sap::new(*sap) })
        };
        self.keys.get_or_try_init(load).await
    }

    /// After a master key was given up: tokens and vectors can be made again.
    pub async fn forget_lost_secret(&self) -> Result<()> {
        let Some(wrapped) = meta::get(&self.db, SECRET).await? else { return Ok(()) };
        if !self.secrets.is_lost(&self.db, SECRET, &wrapped).await? {
            return Ok(());
        }
        let mut tx = self.db.begin().await?;
        if sql("DELETE FROM meta WHERE key = $1 AND value = $2")
            .bind(SECRET)
            .bind(wrapped)
            .run(&mut tx)
            .await?
            == 1
        {
            sql("DELETE FROM listing_vectors").run(&mut tx).await?;
        }
        tx.commit().await
    }

    /// `None` if the server does not hold it.
    pub(super) fn key_of(&self, listing: &Stored) -> Result<Option<ArtifactKey>> {
        let unwrap = |wrapped: &str| {
            let key = self.secrets.unwrap(&listing.id.to_string(), wrapped)?;
            Ok(ArtifactKey::from_bytes(key[..].try_into()?))
        };
        listing.artifact_key.as_deref().map(unwrap).transpose()
    }
}
