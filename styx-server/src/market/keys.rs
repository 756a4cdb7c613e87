//! The marketplace's own secret, from which come the key of its tokens and that of its vectors.

use anyhow::Result;
use shared_proto::market::ArtifactKey;
use shared_search::sap::Sap;
use zeroize::Zeroizing;

use super::{Market, listings::Stored};
use crate::backends::db::sql;

/// The fact that holds it, under the master key. It is made when it is first needed.
const SECRET: &str = "market_key";

pub struct Keys {
    pub tokens: Zeroizing<[u8; 32]>,
    pub sap: Sap,
}

impl Market {
    pub(super) async fn keys(&self) -> Result<&Keys> {
        let load = async || {
            let hkdf =
                hkdf::Hkdf::<sha2::Sha256>::new(None, &self.secrets.of_server(&self.db, SECRET).await?);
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
        let Some(mut tx) = self.secrets.drop_if_lost(&self.db, SECRET).await? else { return Ok(()) };
        sql("DELETE FROM listing_vectors").run(&mut tx).await?;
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
