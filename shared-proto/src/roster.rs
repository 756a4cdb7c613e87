//! An owner's signed list of golems and keys. Because clients check it, a server cannot add itself.

use serde::{Deserialize, Serialize};

use crate::{
    ids::{Address, Bytes32, GolemId, GolemName, OwnerId, PublicKey},
    keys::{KeyError, Keyring},
    limits::{MAX_EPOCHS, MAX_GOLEMS},
    signed::{Grant, Signable, Signed, digest_of, typed},
};

/// Why a roster, or a change to one, was refused.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum RosterError {
    #[error("the roster is not signed by this owner's root key")]
    Unsigned,
    #[error("the roster (version {offered}) is not a continuation of one seen before (version {seen})")]
    RolledBack { seen: u64, offered: u64 },
    #[error("the key for epoch {0} does not match the fingerprint in the owner's roster")]
    WrongKey(u32),
    #[error("this owner already has a golem named {0}")]
    NameTaken(GolemName),
    #[error("this key is already enrolled, as {0}")]
    KeyTaken(GolemName),
    #[error("this owner has no such golem, or it is already revoked")]
    NotAMember,
    #[error("a revocation needs a new epoch")]
    SameKey,
    #[error("an owner can have {MAX_GOLEMS} golems and {MAX_EPOCHS} epochs")]
    Full,
    #[error(transparent)]
    Key(#[from] KeyError),
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Member {
    pub golem: GolemId,
    pub name: GolemName,
    pub public_key: PublicKey,
    /// The first epoch whose key this golem was not given; 0 while it is not revoked.
    pub revoked_in: u32,
}

impl Member {
    pub fn is_active(&self) -> bool {
        self.revoked_in == 0
    }

    pub fn could_write_in(&self, epoch: u32) -> bool {
        self.is_active() || epoch < self.revoked_in
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Roster {
    pub owner: OwnerId,
    /// Rises by one with each change.
    pub version: u64,
    /// The fingerprint of each epoch's key, from epoch 1. The last is the current epoch's.
    pub fingerprints: Vec<Bytes32>,
    /// Every golem ever enrolled, in order. Revoked ones stay, so that what they wrote can be checked.
    pub members: Vec<Member>,
}

impl Roster {
    /// A roster with no members yet, at the keyring's newest epoch.
    pub fn empty(keys: &Keyring, version: u64) -> Self {
        let fingerprints =
            (1..=keys.epoch()).filter_map(|epoch| keys.sek(epoch)).map(|sek| sek.fingerprint());
        Self { owner: keys.owner(), version, fingerprints: fingerprints.collect(), members: Vec::new() }
    }

    pub fn epoch(&self) -> u32 {
        self.fingerprints.len() as u32
    }

    pub fn fingerprint(&self, epoch: u32) -> Option<Bytes32> {
        self.fingerprints.get(epoch.checked_sub(1)? as usize).copied()
    }

    pub fn member(&self, golem: GolemId) -> Option<&Member> {
        self.members.iter().find(|member| member.golem == golem)
    }

    pub fn named(&self, name: &GolemName) -> Option<&Member> {
        self.members.iter().find(|member| member.name.matches(name))
    }

    /// The members to whom the current epoch's key is wrapped.
    pub fn active(&self) -> impl Iterator<Item = &Member> {
        self.members.iter().filter(|member| member.is_active())
    }

    /// The next roster, with the granted golem in it.
    pub fn enrolling(&self, grant: &Grant) -> Result<Self, RosterError> {
        let golem = grant.golem()?;
        if let Some(member) = self.member(golem) {
            return Err(RosterError::KeyTaken(member.name.clone()));
        }
        if let Some(member) = self.named(&grant.name) {
            return Err(RosterError::NameTaken(member.name.clone()));
        }
        if self.members.len() >= MAX_GOLEMS {
            return Err(RosterError::Full);
        }
        let mut next = self.next()?;
        next.members.push(Member {
            golem,
            name: grant.name.clone(),
            public_key: grant.public_key,
            revoked_in: 0,
        });
        Ok(next)
    }

    /// The next roster, with an epoch more for each of `fingerprints`, whose keys are kept from `golem`.
    pub fn revoking(&self, golem: GolemId, fingerprints: &[Bytes32]) -> Result<Self, RosterError> {
        let mut next = self.next()?;
        next.fingerprints.extend(fingerprints);
        if next.epoch() > MAX_EPOCHS {
            return Err(RosterError::Full);
        }
        if fingerprints.is_empty() {
            return Err(RosterError::SameKey);
        }
        let epoch = self.epoch() + 1;
        let member = next.members.iter_mut().find(|member| member.golem == golem && member.is_active());
        member.ok_or(RosterError::NotAMember)?.revoked_in = epoch;
        Ok(next)
    }

    /// The next roster, with an epoch more for the first key of a new root.
    pub fn rekeying(&self, fingerprint: Bytes32) -> Result<Self, RosterError> {
        let mut next = self.next()?;
        next.fingerprints.push(fingerprint);
        if next.epoch() > MAX_EPOCHS { Err(RosterError::Full) } else { Ok(next) }
    }

    fn next(&self) -> Result<Self, RosterError> {
        Ok(Self { version: self.version.checked_add(1).ok_or(RosterError::Full)?, ..self.clone() })
    }

    /// Refuses keys that are not this owner's.
    pub fn check_keys(&self, keys: &Keyring) -> Result<(), RosterError> {
        let shared_epochs = 1..=self.epoch().min(keys.epoch());
        match shared_epochs
            .into_iter()
            .find(|e| keys.sek(*e).map(|sek| sek.fingerprint()) != self.fingerprint(*e))
        {
            Some(epoch) => Err(RosterError::WrongKey(epoch)),
            None => Ok(()),
        }
    }

    /// Refuses a roster that would undo part of `seen`: an older one, or one that forgets a revocation.
    pub fn check_continues(&self, seen: &Self) -> Result<(), RosterError> {
        let pardons = || {
            let mut revoked = seen.members.iter().filter(|member| !member.is_active());
            revoked.any(|was| self.member(was.golem).is_some_and(Member::is_active))
        };
        let later =
            self.version > seen.version && self.fingerprints.starts_with(&seen.fingerprints) && !pardons();
        if later || self == seen {
            return Ok(());
        }
        Err(RosterError::RolledBack { seen: seen.version, offered: self.version })
    }
}

impl Signable for Roster {
    fn digest(&self) -> Bytes32 {
        let member = |member: &Member| typed::Member {
            golem: member.golem.0.into(),
            name: member.name.to_string(),
            publicKey: member.public_key.0.to_vec().into(),
            revokedIn: member.revoked_in,
        };
        digest_of(&typed::Roster {
            owner: self.owner.0.into(),
            version: self.version,
            fingerprints: self.fingerprints.iter().map(|fingerprint| fingerprint.0.into()).collect(),
            members: self.members.iter().map(member).collect(),
        })
    }
}

impl Signed<Roster> {
    /// The roster, if it is `owner`'s and `root_signer` signed it.
    pub fn verified(&self, owner: OwnerId, root_signer: Address) -> Result<&Roster, RosterError> {
        let roster = &self.message;
        if roster.members.len() > MAX_GOLEMS || roster.epoch() > MAX_EPOCHS {
            return Err(RosterError::Full);
        }
        let sound = roster.owner == owner && roster.epoch() > 0;
        if sound && self.signer() == Ok(root_signer) { Ok(roster) } else { Err(RosterError::Unsigned) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::keys::{Root, SecretKey};

    fn with_ada() -> (Root, Roster, GolemId) {
        let wallet = SecretKey::generate();
        let (root, owner) = (Root::of_key(&wallet, 1), wallet.address().into());
        let grant = Grant {
            owner,
            name: "ada".parse().unwrap(),
            public_key: SecretKey::generate().public_key(),
            agent: None,
        };
        let roster = Roster::empty(&root.keyring(owner, 1), 0).enrolling(&grant).unwrap();
        (root, roster, grant.golem().unwrap())
    }

    #[test]
    fn a_member_that_the_server_adds_breaks_the_signature() {
        let (root, roster, _) = with_ada();
        let (owner, signer) = (roster.owner, root.signer());
        let mut signed = roster.sign(&signer);
        assert!(signed.verified(owner, signer.address()).is_ok());

        signed.message.members[0].public_key = SecretKey::generate().public_key();
        assert_eq!(signed.verified(owner, signer.address()), Err(RosterError::Unsigned));
    }

    #[test]
    fn a_revocation_cannot_be_undone_by_an_older_or_a_forked_roster() {
        let (root, before, ada) = with_ada();
        let after = before.revoking(ada, &[root.sek(2).fingerprint()]).unwrap();
        assert!(after.check_continues(&before).is_ok());
        assert!(before.check_continues(&after).is_err());

        let fork = Roster { version: 9, fingerprints: after.fingerprints.clone(), ..before };
        assert!(fork.check_continues(&after).is_err());
        assert!(after.members[0].could_write_in(1) && !after.members[0].could_write_in(2));
    }

    #[test]
    fn names_are_unique_whatever_their_case() {
        let (_, roster, _) = with_ada();
        let (name, public_key) = ("ADA".parse().unwrap(), SecretKey::generate().public_key());
        let refusal = roster.enrolling(&Grant { owner: roster.owner, name, public_key, agent: None });
        assert!(matches!(refusal, Err(RosterError::NameTaken(_))));
    }
}
