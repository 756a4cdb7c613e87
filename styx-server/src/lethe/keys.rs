//! Lethe's one secret, from which come its salt, its domains' keys and its webhooks' secrets.

use anyhow::Result;
use shared_proto::{
    ids::{Bytes32, GolemId, LineageHash, OwnerId, Pseudonym},
    lethe::{DomainKey, DomainName},
};
use zeroize::Zeroizing;

use super::Lethe;
use crate::backends::db::sql;

/// The fact that holds it, under the master key. It is made when it is first needed.
const SECRET: &str = "lethe_key";

pub struct Keys {
    secret: hkdf::Hkdf<sha2::Sha256>,
    salt: Zeroizing<[u8; 32]>,
    /// For text that belongs to no domain.
    pub common: DomainKey,
}

fn expand(secret: &hkdf::Hkdf<sha2::Sha256>, purpose: &str, parts: &[&[u8]]) -> [u8; 32] {
    let (mut key, hashes) = ([0; 32], parts.iter().map(|part| Bytes32::sha256(part).0).collect::<Vec<_>>());
    let info = [b"styx/v1/lethe/", purpose.as_bytes(), b"\0", hashes.as_flattened()];
    secret.expand_multi_info(&info, &mut key).expect("32 bytes are within HKDF's limit");
    key
}

impl Keys {
    /// Only this server can work it out.
    pub fn hash(&self, purpose: &str, parts: &[&[u8]]) -> Bytes32 {
        Bytes32(expand(&self.secret, purpose, parts))
    }

    pub fn lineage(&self, owner: OwnerId) -> LineageHash {
        LineageHash(Bytes32::sha256([&owner.0[..], &*self.salt].concat()).0)
    }

    /// The owner is part of it, since another could enrol the same public key and so learn the name.
    pub fn pseudonym(&self, owner: OwnerId, golem: GolemId) -> Pseudonym {
        Pseudonym(Bytes32::sha256([&golem.0[..], &owner.0, &*self.salt].concat()).0)
    }

    pub fn domain(&self, name: &DomainName, epoch: u32) -> DomainKey {
        DomainKey::from_bytes(self.hash("domain", &[name.as_str().as_bytes(), &epoch.to_be_bytes()]).0)
    }
}

impl Lethe {
    pub(super) async fn keys(&self) -> Result<&Keys> {
        let load = async || {
            let secret = hkdf::Hkdf::new(None, &self.secrets.of_server(&self.db, SECRET).await?);
            let [salt, common] = ["salt", "common"].map(|purpose| expand(&secret, purpose, &[]));
            Ok(Keys { secret, salt: salt.into(), common: DomainKey::from_bytes(common) })
        };
        self.keys.get_or_try_init(load).await
    }

    /// After a master key was given up, nothing that was sealed can be read, and the commons starts again.
    pub async fn forget_lost_secret(&self) -> Result<()> {
        let Some(mut tx) = self.secrets.drop_if_lost(&self.db, SECRET).await? else { return Ok(()) };
        for statement in [
            "DELETE FROM lethe_entries",
            "DELETE FROM lethe_votes",
            "DELETE FROM lethe_appeals",
            "DELETE FROM lethe_pulses",
            "DELETE FROM lethe_subscriptions",
            "UPDATE lethe_lineages SET day = '', votes = 0, verdict = NULL",
            "UPDATE lethe_domains SET epoch = epoch + 1",
        ] {
            sql(statement).run(&mut tx).await?;
        }
        tx.commit().await
    }
}
