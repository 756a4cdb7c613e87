//! A server whose database was restored has an older roster than its owner signed. Making the lost changes again,
//! in their order, gives the same roster, so golems go on and no key reaches one that it was kept from.

use serde::Serialize;
use shared_proto::{
    ids::{GolemId, GolemName},
    keys::{Root, SecretKey},
    money::Usdc,
    roster::{Member, Roster},
    signed::{Grant, Signable},
};

use super::{
    Authority, OwnerKey,
    http::Request,
    roster_memory::{RosterMemory, Seen},
    standing::Standing,
};
use crate::{
    error::{Error, ErrorKind, Result},
    home::Config,
};

/// The changes that were made again.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Mended {
    /// What else they had is lost, so each has an allowance of zero.
    pub enrolled: Vec<GolemName>,
    /// The server takes ERC-8004 ids, so those golems have no access until each is given its id, or none.
    pub need_agent_ids: bool,
    pub revoked: Vec<GolemName>,
    pub rekeys: u32,
}

impl Authority {
    /// `new_wallet` is the one that a lost rekey moved the account to.
    pub fn mend(config: &Config, key: &OwnerKey, new_wallet: Option<&SecretKey>) -> Result<Mended> {
        let this = Self::as_it_is(config, key)?;
        let unseen =
            || Error::new(ErrorKind::NotFound, "this machine has no roster from that server to mend it from");
        let (seen, takes_ids) =
            (this.memory.read()?.ok_or_else(unseen)?, this.vault.session.info.identity_registry.is_some());
        let mended =
            this.catch_up(config, &seen, new_wallet.cloned().as_slice(), &|_| (Usdc::ZERO, takes_ids))?;
        Ok(Mended { need_agent_ids: takes_ids, ..mended })
    }

    /// Makes the changes that `seen` has and the server lacks. `terms` are a golem's allowance, and whether it waits for its id.
    pub(super) fn catch_up(
        self,
        config: &Config,
        seen: &Seen,
        wallets: &[SecretKey],
        terms: &dyn Fn(GolemId) -> (Usdc, bool),
    ) -> Result<Mended> {
        let (mut this, whole, mut mended) = (self, &seen.roster, Mended::default());
        for Member { golem, name, public_key, .. } in &whole.members {
            if this.vault.roster.member(*golem).is_none() {
                let grant =
                    Grant { owner: whole.owner, name: name.clone(), public_key: *public_key, agent: None };
                let grant = grant.sign(&this.vault.session.key);
                let (allowance, needs_id) = terms(*golem);
                this.admit(&grant, Some(allowance), needs_id).map_err(|error| error.about(name))?;
                mended.need_agent_ids |= needs_id;
                mended.enrolled.push(name.clone());
            }
        }

        let mut revoked: Vec<_> = whole.members.iter().filter(|member| !member.is_active()).collect();
        revoked.sort_by_key(|member| member.revoked_in);
        loop {
            let epoch = this.vault.roster.epoch() + 1;
            let due =
                revoked.iter().find(|was| this.vault.roster.member(was.golem).is_some_and(Member::is_active));
            match due {
                Some(member)
                    if member.revoked_in <= epoch
                        || this.standing.seen.root_generation >= seen.root_generation =>
                {
                    this.revoke_into(member.golem, this.end_of_run(whole, epoch))?;
                    mended.revoked.push(member.name.clone());
                }
                _ if this.standing.seen.root_generation >= seen.root_generation => break,
                _ => {
                    let (wallet, generation) = this.lost_rekey(seen, wallets)?;
                    this.rekey_to(&wallet, generation)?;
                    this = Self::as_it_is(config, &OwnerKey::Wallet(wallet))?;
                    mended.rekeys += 1;
                }
            }
        }
        this.memory.accept(&this.standing.seen, Some(seen)).map(|()| mended)
    }

    /// The account as the server has it, however old.
    pub fn as_it_is(config: &Config, key: &OwnerKey) -> Result<Self> {
        let session = Self::sign_in(config, key)?;
        let memory = RosterMemory::of(config, session.owner);
        let network = memory.read()?.map_or_else(|| session.network(), |seen| seen.network);
        let standing = Standing::check(key, &session, &session.call(&Request::get("/account"))?, network)?;
        Ok(Self::new(session, key, standing, memory))
    }

    /// A revocation may have added several epochs. This is the last of those from `first`.
    fn end_of_run(&self, whole: &Roster, first: u32) -> u32 {
        let is_in_run = |epoch: &u32| {
            whole.fingerprint(*epoch) == Some(self.root().sek(*epoch).fingerprint())
                && whole.members.iter().all(|member| member.revoked_in != *epoch)
        };
        (first + 1..).take_while(is_in_run).last().unwrap_or(first)
    }

    /// The wallet and generation whose root gave the next epoch's key.
    fn lost_rekey(&self, seen: &Seen, others: &[SecretKey]) -> Result<(SecretKey, u32)> {
        let (epoch, present) = (self.vault.roster.epoch() + 1, self.standing.seen.root_generation);
        let wallets = [self.wallet("make a lost rekey again")?].into_iter().chain(others);
        let found = wallets
            .flat_map(|wallet| {
                (present + 1..=seen.root_generation)
                    .take(MAX_GENERATIONS)
                    .map(move |generation| (wallet, generation))
            })
            .find(|(wallet, generation)| {
                seen.roster.fingerprint(epoch)
                    == Some(Root::of_key(wallet, *generation).sek(epoch).fingerprint())
            });
        found.map(|(wallet, generation)| (wallet.clone(), generation)).ok_or_else(|| {
            Error::new(
                ErrorKind::WrongKey,
                "the server has lost a rekey that moved the account to another wallet",
            )
            .hint("give that wallet's key as --new-owner-key; if it moved twice, run this once for each move, with the key before it as --owner-key")
        })
    }
}

/// How many generations are tried for one lost rekey. It skips only those that were used at other servers.
pub(super) const MAX_GENERATIONS: usize = 1_000;
