//! The keys that a golem is given, and the ECIES envelope that carries them.

use zeroize::Zeroizing;

use super::{KeyError, SecretKey, Sek};
use crate::ids::{Address, HexBytes, OwnerId, PublicKey};

const VERSION: u8 = 1;

/// Whose golem this is, who signs its roster, and the SEK of each epoch from the first.
#[derive(Debug, Clone)]
pub struct Keyring {
    owner: OwnerId,
    root_signer: Address,
    seks: Vec<Sek>,
}

impl Keyring {
    pub(super) fn new(owner: OwnerId, root_signer: Address, seks: Vec<Sek>) -> Self {
        assert!(!seks.is_empty(), "epochs count from 1");
        Self { owner, root_signer, seks }
    }

    pub fn owner(&self) -> OwnerId {
        self.owner
    }

    pub fn root_signer(&self) -> Address {
        self.root_signer
    }

    /// The newest epoch whose key is here.
    pub fn epoch(&self) -> u32 {
        self.seks.len() as u32
    }

    pub fn sek(&self, epoch: u32) -> Option<&Sek> {
        self.seks.get(epoch.checked_sub(1)? as usize)
    }

    /// The key of [`Self::epoch`].
    pub fn newest(&self) -> &Sek {
        &self.seks[self.seks.len() - 1]
    }

    /// Encrypts the keyring so that only the holder of `recipient`'s private key opens it.
    pub fn wrap(&self, recipient: &PublicKey) -> Result<HexBytes, KeyError> {
        let mut plain = Zeroizing::new(Vec::with_capacity(41 + 32 * self.seks.len()));
        plain.push(VERSION);
        plain.extend(self.owner.0);
        plain.extend(self.root_signer.0);
        plain.extend(self.seks.iter().flat_map(|sek| *sek.0));
        ecies::encrypt(&recipient.0, &plain).map(HexBytes).map_err(|_| KeyError::PublicKey)
    }

    /// Anyone can make an envelope. Trust one that your owner handed over, or whose keys match a roster
    /// that you trust.
    pub fn open(envelope: &HexBytes, key: &SecretKey) -> Result<Self, KeyError> {
        let plain = ecies::decrypt(&*key.to_bytes(), &envelope.0).map_err(|_| KeyError::Envelope)?;
        Self::parse(&Zeroizing::new(plain)).ok_or(KeyError::Envelope)
    }

    fn parse(plain: &[u8]) -> Option<Self> {
        let (owner, rest) = plain.strip_prefix(&[VERSION])?.split_first_chunk()?;
        let (root_signer, rest) = rest.split_first_chunk()?;
        let (seks @ [_, ..], []) = rest.as_chunks() else { return None };
        let seks = seks.iter().map(|sek| Sek(Zeroizing::new(*sek))).collect();
        Some(Self::new(OwnerId(*owner), Address(*root_signer), seks))
    }
}
