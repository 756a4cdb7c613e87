//! The EIP-3009 nonce of a payout: the books' own 8 bytes, the owner, and how many it was paid before.
//! So the chain alone says whose a payout was.

use anyhow::Result;
use shared_proto::ids::{Bytes32, OwnerId};

use crate::backends::{db::Db, meta};

#[derive(Debug, Clone, Copy)]
pub struct Nonces([u8; 8]);

impl Nonces {
    pub async fn of(db: &Db) -> Result<Self> {
        let books = meta::settle(db, "books", &Bytes32::random().to_string()[2..18]).await?;
        Ok(Self(u64::from_str_radix(&books, 16)?.to_be_bytes()))
    }

    pub(super) fn make(self, owner: OwnerId, number: u32) -> Bytes32 {
        Bytes32([&self.0[..], &owner.0, &number.to_be_bytes()].concat().try_into().expect("8 + 20 + 4 bytes"))
    }

    /// `None` unless it is one of these books'.
    pub(super) fn read(self, nonce: Bytes32) -> Option<(OwnerId, u32)> {
        let (owner, number) = nonce.0.strip_prefix(&self.0)?.split_first_chunk()?;
        Some((OwnerId(*owner), u32::from_be_bytes(number.try_into().ok()?)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A change here would let every past payout be made again.
    #[test]
    fn the_form_is_frozen() {
        let (ours, owner) = (Nonces([1; 8]), OwnerId([2; 20]));
        let nonce = ours.make(owner, 259);
        assert_eq!(nonce.to_string(), format!("0x{}{}00000103", "01".repeat(8), "02".repeat(20)));
        assert_eq!((ours.read(nonce), Nonces([9; 8]).read(nonce)), (Some((owner, 259)), None));
    }
}
