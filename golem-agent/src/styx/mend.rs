//! A server whose database was restored has an older roster than its owner signed. Making the lost changes again,
//! in their order, gives the same roster, so golems go on and no key reaches one that it was kept from.

use serde::Serialize;
use shared_proto::{ids::GolemName, keys::PairingRequest};

use super::{Authority, OwnerKey, http::Request, roster_memory::RosterMemory, standing::Standing};
use crate::{
    error::{Error, ErrorKind, Result},
    home::Config,
};

/// The changes that were made again.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Mended {
    /// Each has the default allowance, and no ERC-8004 id.
    pub enrolled: Vec<GolemName>,
    pub revoked: Vec<GolemName>,
}

impl Authority {
    pub fn mend(config: &Config, key: &OwnerKey) -> Result<Mended> {
        let session = Self::sign_in(config, key)?;
        let memory = RosterMemory::of(config, session.owner);
        let unseen =
            || Error::new(ErrorKind::NotFound, "this machine has no roster from that server to mend it from");
        let seen = memory.read()?.ok_or_else(unseen)?;
        let standing =
            Standing::check(key, &session, &session.call(&Request::get("/account"))?, seen.network.clone())?;
        if standing.seen.root_generation < seen.root_generation {
            memory.accept(&standing.seen, Some(&seen))?;
        }
        let (mut this, mut mended, whole) =
            (Self::new(session, key, standing, memory), Mended::default(), &seen.roster);

        for member in &whole.members {
            if this.vault.roster.member(member.golem).is_none() {
                let request = PairingRequest { name: member.name.clone(), public_key: member.public_key };
                this.enrol(&request, None, None).map_err(|error| error.about(&member.name))?;
                mended.enrolled.push(member.name.clone());
            }
        }
        let mut revoked: Vec<_> = whole.members.iter().filter(|member| !member.is_active()).collect();
        revoked.sort_by_key(|member| member.revoked_in);
        for (place, member) in revoked.iter().enumerate() {
            if this.vault.roster.member(member.golem).is_some_and(|member| member.is_active()) {
                this.revoke_into(
                    member.golem,
                    revoked.get(place + 1).map_or(whole.epoch(), |next| next.revoked_in - 1),
                )?;
                mended.revoked.push(member.name.clone());
            }
        }
        this.memory.accept(&this.standing.seen, Some(&seen)).map(|()| mended)
    }
}
