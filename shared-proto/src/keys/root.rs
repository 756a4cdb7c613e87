//! An owner's root secret and what is derived from it.

use std::fmt;

use zeroize::Zeroizing;

use super::{KeyError, Keyring, SecretKey, decode_bech32m, derive, encode_bech32m, signer::canonical};
use crate::ids::{Bytes32, HexBytes, OwnerId};

/// The generation of an owner's first root.
pub const FIRST_GENERATION: u32 = 1;

const SALT: &[u8] = b"styx/v1";
const RECOVERY_PREFIX: &str = "styx";
const RECOVERY_VERSION: u8 = 1;

/// The text that a wallet signs to reach its root. Changing one byte of it would lose every backup.
pub fn key_message(generation: u32) -> String {
    format!(
        "Unlock my Styx memory.\n\n\
         Whoever has this signature can read and delete everything that my agents back up, \
         and add agents to my account. \
         Sign only in a Styx app that you trust. It sends no transaction.\n\n\
         Version: 1\n\
         Root generation: {generation}"
    )
}

/// The secret from which all of an owner's storage keys come.
#[derive(Clone)]
pub struct Root(Zeroizing<[u8; 32]>);

impl Root {
    /// The root of a private key.
    pub fn of_key(wallet: &SecretKey, generation: u32) -> Self {
        Self::from_signature(&wallet.sign_text(&key_message(generation)))
            .expect("our own signature is well formed")
    }

    /// The root that a wallet's signature of [`key_message`] gives.
    pub fn from_signature(signature: &HexBytes) -> Result<Self, KeyError> {
        let (signature, _) = canonical(&signature.0)?;
        Ok(Self(derive(SALT, &signature.to_bytes(), &[b"styx/v1/root"])))
    }

    /// The root for a new account, from two signatures of [`key_message`] by a wallet that we do not run.
    ///
    /// A wallet that randomises its signatures could never reach the same root again. It gets a random
    /// one, which only the recovery code brings back, and the second value is then `false`.
    pub fn for_new_account(first: &HexBytes, second: &HexBytes) -> (Self, bool) {
        match (Self::from_signature(first), Self::from_signature(second)) {
            (Ok(first), Ok(second)) if first.0 == second.0 => (first, true),
            _ => (Self(Zeroizing::new(crate::random())), false),
        }
    }

    /// Epochs count from 1.
    pub fn sek(&self, epoch: u32) -> Sek {
        Sek(derive(SALT, &*self.0, &[b"styx/v1/sek", &epoch.to_be_bytes()]))
    }

    /// The key that signs rosters, and signs in when only the recovery code is left.
    pub fn signer(&self) -> SecretKey {
        (0u32..)
            .find_map(|n| {
                SecretKey::from_bytes(&derive(SALT, &*self.0, &[b"styx/v1/signer", &n.to_be_bytes()]))
            })
            .expect("all but one in 2^127 candidates are valid")
    }

    /// The keys of every epoch up to `epoch`, as a golem is given them.
    pub fn keyring(&self, owner: OwnerId, epoch: u32) -> Keyring {
        Keyring::new(owner, self.signer().address(), (1..=epoch).map(|epoch| self.sek(epoch)).collect())
    }

    /// The same for a root that took over from another: the earlier epochs keep the keys in `heritage`.
    pub fn keyring_after(&self, heritage: &Keyring, epoch: u32) -> Keyring {
        let seks = (1..=epoch).map(|epoch| heritage.sek(epoch).cloned().unwrap_or_else(|| self.sek(epoch)));
        Keyring::new(heritage.owner(), self.signer().address(), seks.collect())
    }

    /// The root as a code to write down.
    pub fn recovery_code(&self) -> Zeroizing<String> {
        let payload = Zeroizing::new([&[RECOVERY_VERSION], &self.0[..]].concat());
        let code = Zeroizing::new(encode_bech32m(RECOVERY_PREFIX, &payload));
        let groups: Vec<&str> =
            (0..code.len()).step_by(8).map(|at| &code[at..code.len().min(at + 8)]).collect();
        Zeroizing::new(groups.join("-"))
    }

    pub fn from_recovery_code(code: &str) -> Result<Self, KeyError> {
        let payload = decode_bech32m(code, RECOVERY_PREFIX).unwrap_or_default();
        match payload.as_slice() {
            [RECOVERY_VERSION, root @ ..] => root.try_into().ok(),
            _ => None,
        }
        .map(|root| Self(Zeroizing::new(root)))
        .ok_or(KeyError::Code("recovery code"))
    }
}

impl fmt::Debug for Root {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Root(..)")
    }
}

/// The storage encryption key of one epoch.
#[derive(Clone)]
pub struct Sek(pub(super) Zeroizing<[u8; 32]>);

impl Sek {
    /// Names the key without revealing it.
    pub fn fingerprint(&self) -> Bytes32 {
        Bytes32(*derive(SALT, &*self.0, &[b"styx/v1/fingerprint"]))
    }

    /// A key for another use than sealing objects. `label` names the use, and `subject` has a fixed length.
    pub(crate) fn key_for(&self, label: &str, subject: &[u8]) -> Zeroizing<[u8; 32]> {
        derive(SALT, &*self.0, &[label.as_bytes(), subject])
    }

    pub(crate) fn object_key(&self, salt: &[u8; 32], header: &[u8]) -> Zeroizing<[u8; 32]> {
        derive(salt, &*self.0, &[b"styx/v1/object", header])
    }
}

impl fmt::Debug for Sek {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Sek(with fingerprint {})", self.fingerprint())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wallet_that_randomises_its_signatures_gets_a_random_root() {
        let wallet = SecretKey::generate();
        let signature = wallet.sign_text(&key_message(1));
        let (root, repeatable) = Root::for_new_account(&signature, &signature);
        assert!(repeatable);
        assert_eq!(root.0, Root::of_key(&wallet, 1).0);

        let (root, repeatable) = Root::for_new_account(&signature, &wallet.sign_text("another nonce"));
        assert!(!repeatable);
        assert_ne!(root.0, Root::of_key(&wallet, 1).0);
    }

    #[test]
    fn a_recovery_code_forgives_copying_but_not_a_wrong_character() {
        let root = Root::of_key(&SecretKey::generate(), 1);
        let code = root.recovery_code();
        let copied = format!("  {}\r\n", code.to_uppercase().replace('-', " \n"));
        assert_eq!(Root::from_recovery_code(&copied).unwrap().0, root.0);

        for at in (0..code.len()).filter(|at| &code[*at..=*at] != "-") {
            let wrong = if &code[at..=at] == "q" { "p" } else { "q" };
            let typo = format!("{}{wrong}{}", &code[..at], &code[at + 1..]);
            assert!(Root::from_recovery_code(&typo).is_err());
        }
    }

    #[test]
    fn secrets_do_not_show_in_debug_output() {
        let wallet = SecretKey::generate();
        let root = Root::of_key(&wallet, 1);
        let shown = format!("{wallet:?} {root:?} {:?}", root.keyring(wallet.address().into(), 1));
        for secret in [wallet.to_bytes(), root.0.clone(), root.sek(1).0] {
            assert!(!shown.contains(&hex::encode(&secret[..])) && !shown.contains(&format!("{:?}", *secret)));
        }
    }
}
