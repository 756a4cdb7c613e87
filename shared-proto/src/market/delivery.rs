//! Handing an artifact's key to one buyer, by X25519.

use x25519_dalek::StaticSecret;

use super::{ArtifactError, ArtifactKey};
use crate::{
    ids::{Bytes32, HexBytes, ListingId},
    keys::{Sek, handover},
};

const LABEL: &[u8] = b"styx/v1/delivery";

/// A buyer's private X25519 key.
pub struct BuyerKey(StaticSecret);

/// Refuses a key for which nothing can be wrapped.
pub fn check_public_key(buyer: Bytes32) -> Result<(), ArtifactError> {
    ArtifactKey::from_bytes([0; 32]).wrap(buyer, ListingId([0; 16])).map(drop)
}

impl ArtifactKey {
    /// A version, an ephemeral public key, the encrypted key and its tag.
    pub const WRAPPED_BYTES: usize = 1 + 32 + 32 + 16;

    pub fn wrap(&self, buyer: Bytes32, listing: ListingId) -> Result<HexBytes, ArtifactError> {
        handover::wrap(&self.0, buyer, &[LABEL, &listing.0]).ok_or(ArtifactError::WeakKey)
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
        handover::public_key(&self.0)
    }

    pub fn unwrap(&self, wrapped: &HexBytes, listing: ListingId) -> Result<ArtifactKey, ArtifactError> {
        handover::unwrap(wrapped, &self.0, &[LABEL, &listing.0])
            .map(ArtifactKey::from_bytes)
            .ok_or(ArtifactError::WrappedKey)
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
