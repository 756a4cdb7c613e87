//! Handing an artifact's key to one buyer, by X25519.

use aes_gcm::{Aes256Gcm, KeyInit, aead::Aead};
use x25519_dalek::{PublicKey, StaticSecret};
use zeroize::Zeroizing;

use super::{ArtifactError, ArtifactKey};
use crate::{
    ids::{Bytes32, HexBytes, ListingId},
    keys::{Sek, derive},
};

const VERSION: u8 = 1;

/// A buyer's private X25519 key.
pub struct BuyerKey(StaticSecret);

/// Each of these keys encrypts once, so the nonce can be zero.
fn cipher(
    ours: &StaticSecret,
    theirs: Bytes32,
    salt: [Bytes32; 2],
    listing: ListingId,
) -> Result<Aes256Gcm, ArtifactError> {
    let shared = ours.diffie_hellman(&PublicKey::from(theirs.0));
    if !shared.was_contributory() {
        return Err(ArtifactError::WeakKey);
    }
    let key = derive(&salt.map(|key| key.0).concat(), shared.as_bytes(), &[b"styx/v1/delivery", &listing.0]);
    Ok(Aes256Gcm::new((&*key).into()))
}

/// Refuses a key for which nothing can be wrapped.
pub fn check_public_key(buyer: Bytes32) -> Result<(), ArtifactError> {
    ArtifactKey::from_bytes([0; 32]).wrap(buyer, ListingId([0; 16])).map(drop)
}

impl ArtifactKey {
    /// A version, an ephemeral public key, the encrypted key and its tag.
    pub const WRAPPED_BYTES: usize = 1 + 32 + 32 + 16;

    pub fn wrap(&self, buyer: Bytes32, listing: ListingId) -> Result<HexBytes, ArtifactError> {
        let ephemeral = BuyerKey::from_bytes(crate::random());
        let cipher = cipher(&ephemeral.0, buyer, [ephemeral.public_key(), buyer], listing)?;
        let sealed = cipher.encrypt(&[0; 12].into(), &self.0[..]).expect("a key is small");
        Ok(HexBytes([&[VERSION], &ephemeral.public_key().0[..], &sealed].concat()))
    }
}

impl BuyerKey {
    /// Whoever has the buyer's keys can make it again, so a purchase outlives its golem.
    pub fn of(sek: &Sek, listing: ListingId) -> Self {
        Self::from_bytes(*sek.key_for("styx/v1/buyer", &listing.0))
    }

    pub fn from_bytes(bytes: [u8; 32]) -> Self {
        Self(bytes.into())
    }

    pub fn public_key(&self) -> Bytes32 {
        Bytes32(PublicKey::from(&self.0).to_bytes())
    }

    pub fn unwrap(&self, wrapped: &HexBytes, listing: ListingId) -> Result<ArtifactKey, ArtifactError> {
        let open = || {
            let (ephemeral, sealed) = wrapped.0.strip_prefix(&[VERSION])?.split_first_chunk()?;
            let cipher =
                cipher(&self.0, Bytes32(*ephemeral), [Bytes32(*ephemeral), self.public_key()], listing)
                    .ok()?;
            let key = Zeroizing::new(cipher.decrypt(&[0; 12].into(), sealed).ok()?);
            key[..].try_into().ok().map(ArtifactKey::from_bytes)
        };
        open().ok_or(ArtifactError::WrappedKey)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wrapped_key_opens_for_its_buyer_and_listing_alone() {
        let (buyer, listing) = (BuyerKey::from_bytes([1; 32]), ListingId([2; 16]));
        let wrapped = ArtifactKey::from_bytes([3; 32]).wrap(buyer.public_key(), listing).unwrap();
        assert_eq!(wrapped.0.len(), ArtifactKey::WRAPPED_BYTES);
        assert_eq!(buyer.unwrap(&wrapped, listing).unwrap().expose(), Bytes32([3; 32]));
        assert!(buyer.unwrap(&wrapped, ListingId([9; 16])).is_err());
        assert!(BuyerKey::from_bytes([9; 32]).unwrap(&wrapped, listing).is_err());
        assert_eq!(check_public_key(Bytes32([0; 32])), Err(ArtifactError::WeakKey));
    }
}
