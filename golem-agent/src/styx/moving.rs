//! Giving another server an account as it is here, and the sealed objects in it, unchanged.

use std::{io, path::Path};

use shared_proto::{
    api::{Code, OpenAccount, PaymentMode, VaultEntry, WriteParams},
    keys::{FIRST_GENERATION, Root, SecretKey},
    money::Usdc,
    pricing::Ttl,
    roster::Roster,
    signed::{Charter, Signable},
};

use super::{
    Authority, Bought, OwnerKey, Session, Vault,
    courier::route,
    http::Request,
    mend::{MAX_GENERATIONS, Mended},
};
use crate::{
    error::{AtPath, Error, ErrorKind, Result},
    home::Config,
};

/// Whether making the rest of `whole`'s changes to `part` gives no revoked golem a key that it was kept from.
fn leads_to(part: &Roster, whole: &Roster) -> bool {
    let is_sound = |member: &shared_proto::roster::Member| match part.member(member.golem) {
        Some(there) if !there.is_active() => there == member,
        _ => member.could_write_in(part.epoch()),
    };
    whole.fingerprints.starts_with(&part.fingerprints)
        && part.members.iter().all(|member| whole.member(member.golem).is_some())
        && whole.members.iter().all(is_sound)
}

/// Whether `later` has all that `earlier` says, and more.
fn has_gone_on(later: &Roster, earlier: &Roster) -> bool {
    let is_kept = |member: &shared_proto::roster::Member| {
        later.member(member.golem).is_some_and(|there| member.is_active() || !there.is_active())
    };
    later.fingerprints.starts_with(&earlier.fingerprints)
        && earlier.members.iter().all(is_kept)
        && !leads_to(later, earlier)
}

impl Authority {
    /// Refuses the owner's account at another server unless it is this one: as it was, is, or has since become there.
    pub fn check_copy(&self, copy: &Self) -> Result<()> {
        let (there, here) = (&copy.vault.roster, &self.vault.roster);
        if there.version > here.version && (leads_to(there, here) || has_gone_on(there, here)) {
            return Ok(());
        }
        let why = format!(
            "the owner has an account at {} that is no copy of this one as it now is",
            copy.vault.session.http.url
        );
        Err(Error::new(ErrorKind::WrongState, why).hint("`golem enrol` adds a golem to that account"))
    }

    /// Opens this account at the other server as it first was, and makes each change since. `wallets` are those that it
    /// has had. It goes on from where an earlier try stopped.
    pub fn replicate(
        &self,
        there: &Config,
        wallets: &[SecretKey],
        invitation: Option<&str>,
    ) -> Result<Mended> {
        let (seen, whole) = (&self.standing.seen, &self.vault.roster);
        let lacks = |which: &str| {
            Error::new(
                ErrorKind::WrongKey,
                format!("a rekey changed the owner's wallet, and the move needs {which}"),
            )
            .hint("give each with --earlier-key FILE")
        };
        let first = wallets
            .iter()
            .find(|wallet| wallet.address() == whole.owner.address())
            .ok_or_else(|| lacks("the wallets before it"))?;
        let mut generations = (FIRST_GENERATION..=seen.root_generation)
            .take(MAX_GENERATIONS)
            .map(|generation| (generation, Root::of_key(first, generation)));
        let is_first =
            |root: &Root, epoch: u32| whole.fingerprint(epoch) == Some(root.sek(epoch).fingerprint());
        let (root_generation, root) = generations.find(|(_, root)| is_first(root, 1)).ok_or_else(|| {
            Error::new(
                ErrorKind::Unsupported,
                "the account's first key does not come from its wallet, so it cannot be opened elsewhere",
            )
        })?;

        // The wallet that the account has there is the last that signs in as its owner.
        let signs_in =
            |wallet: &SecretKey| match Session::open(there, wallet.clone(), Some(wallet.address().into())) {
                Err(error) if error.is(Code::UnknownSigner) => Ok(None),
                session => session.map(|session| Some(session).filter(|it| it.owner == whole.owner)),
            };
        let session = wallets
            .iter()
            .find_map(|wallet| signs_in(wallet).transpose())
            .ok_or_else(|| lacks("every wallet that it has had"))??;
        if session
            .call::<serde_json::Value>(&Request::get("/account"))
            .is_err_and(|error| error.is(Code::NotFound))
        {
            let before_any_change = |epoch: &u32| {
                is_first(&root, *epoch) && whole.members.iter().all(|member| member.revoked_in != *epoch)
            };
            let epoch = (2..).take_while(before_any_change).last().unwrap_or(1);
            // Golems take a roster for a continuation of the one that they know if its version is higher.
            let request = OpenAccount {
                charter: Charter {
                    owner: whole.owner,
                    root_signer: root.signer().address(),
                    root_generation,
                }
                .sign(first),
                roster: Roster::empty(&root.keyring(whole.owner, epoch), whole.version + 1)
                    .sign(&root.signer()),
                invitation: invitation.map(String::from),
            };
            session
                .send(&Request::post("/account").json(&request))
                .map_err(super::authority::needs_invitation)?;
        }
        let copy = Self::as_it_is(there, &OwnerKey::Wallet(session.key.clone()))?;
        self.check_copy(&copy)?;
        if has_gone_on(&copy.vault.roster, whole) {
            return Ok(Mended::default());
        }
        let (golems, info) = (self.vault.golems()?, &session.info);
        // An id is of one registry, and a golem that hung on one must not be let off.
        let terms = |golem| {
            let here = golems.iter().find(|it| it.id == golem);
            let needs_id = info.identity_registry.is_some()
                && (info.agent_required || here.is_some_and(|it| it.agent.is_some()));
            (here.map_or(Usdc::ZERO, |it| it.allowance), needs_id)
        };
        copy.catch_up(there, seen, wallets, &terms)
    }
}

/// For as long as it has left. On a free server that is for good.
pub fn terms_at(there: &Session, entry: &VaultEntry) -> (Option<Ttl>, Usdc) {
    if there.info.payments == PaymentMode::Free {
        return (None, Usdc::ZERO);
    }
    let covers = |ttl: &Ttl| entry.expires_at.is_some_and(|expiry| there.now() + ttl.duration() >= expiry);
    let ttl = Ttl::ALL.into_iter().find(covers).unwrap_or(Ttl::Year);
    (Some(ttl), there.info.vault_prices.of(entry.object_type).price(ttl, entry.size))
}

impl Vault {
    /// Proves an entry, and stores the same bytes in the other Vault.
    pub fn copy_to(&self, there: &Self, entry: &VaultEntry, spool: &Path) -> Result<Bought<VaultEntry>> {
        let mut sealed = tempfile::NamedTempFile::new_in(spool).at(spool)?;
        io::copy(&mut self.fetch(entry, spool)?, &mut sealed).at(spool)?;
        io::copy(&mut self.unseal(entry, sealed.reopen()?)?, &mut io::sink())?;
        let (ttl, price) = terms_at(&there.session, entry);
        let request = Request::post(route(entry.object_type))
            .query(&WriteParams { ttl, renew: Some(entry.renew) })
            .file(sealed.path());
        let copied: Bought<VaultEntry> =
            there.session.buy(request, &format!("move-{}", entry.id), price, &|| Ok(()))?;
        if (copied.value.id, copied.value.sha256) != (entry.id, entry.sha256) {
            return Err(Error::new(
                ErrorKind::Untrusted,
                format!("Styx acknowledged other bytes than those of {}", entry.id),
            ));
        }
        Ok(copied)
    }
}
