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
    fn new(secret: &[u8]) -> Self {
        let secret = hkdf::Hkdf::new(None, secret);
        let [salt, common] = ["salt", "common"].map(|purpose| expand(&secret, purpose, &[]));
        Self { secret, salt: salt.into(), common: DomainKey::from_bytes(common) }
    }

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
        let load = async || Ok(Keys::new(&self.secrets.of_server(&self.db, SECRET).await?));
        self.keys.get_or_try_init(load).await
    }

    /// After a master key was given up, nothing that was sealed can be read, and the commons starts again.
    pub async fn forget_lost_secret(&self) -> Result<()> {
        let Some(mut tx) = self.secrets.drop_if_lost(&self.db, SECRET).await? else { return Ok(()) };
        // With another salt, nobody can show that a lineage was theirs.
        let owed = sql("SELECT CAST(COALESCE(SUM(due), 0) AS BIGINT) AS owed FROM
             (SELECT due FROM lethe_lineages UNION ALL SELECT amount FROM lethe_shares) AS dues");
        let owed = owed.one(&mut tx).await?.get("owed")?;
        super::income::keep(&mut tx, OwnerId([0; 20]), owed, "lethe", self.clock.now()).await?;
        for statement in [
            "DELETE FROM lethe_entries",
            "DELETE FROM lethe_votes",
            "DELETE FROM lethe_appeals",
            "DELETE FROM lethe_pulses",
            "DELETE FROM lethe_subscriptions",
            "DELETE FROM lethe_shares",
            "DELETE FROM lethe_lineages",
            "UPDATE lethe_domains SET epoch = epoch + 1",
        ] {
            sql(statement).run(&mut tx).await?;
        }
        tx.commit().await
    }
}

#[cfg(test)]
mod tests {
    use shared_proto::ids::HexBytes;

    use super::*;

    /// Stored entries depend on each of these.
    #[test]
    fn what_comes_from_a_secret_is_frozen() {
        let (keys, owner) = (Keys::new(&[7; 32]), OwnerId([1; 20]));
        let key = keys.domain(&"gas".parse().unwrap(), 1);
        let derived = [keys.lineage(owner).0, keys.pseudonym(owner, GolemId([2; 20])).0, key.for_vectors()];
        let frozen = [
            "0x7a4cbd6ceb16d9f9c33530dcb5f6dd4a843117c1e2e50bf7d1d4e6a94ff32948",
            "0xc57a16a90c8d7bf1b9190240595d6f9cff9eb6c438de4802557293b5b63e1ea7",
            "0x44a5d650b550c20ea142fb236c36d735723fbf48ee08a102cb5139d3f22733eb",
        ];
        assert_eq!(derived.map(|bytes| Bytes32(bytes).to_string()), frozen);
        let sealed: HexBytes =
            "0103030303030303030303030303030303213e83e60f374c876b466e94f6c3568954f216ca947237345a2e"
                .parse()
                .unwrap();
        assert_eq!(key.open(b"id", &sealed.0).unwrap(), "Gas is low");
    }
}
