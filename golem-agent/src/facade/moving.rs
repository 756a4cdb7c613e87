//! Moving an owner's account and Vault to another Styx.

use std::{collections::HashMap, path::PathBuf};

use serde::Serialize;
use shared_proto::{
    ids::{GolemName, ObjectId},
    money::Usdc,
    sealed::ObjectType,
    x402::Token,
};

use super::{Credential, Owner};
use crate::{
    error::{Error, ErrorKind, Result},
    events::Unit,
    home::{self, Config, Settings, checked_url},
    styx::{Authority, OwnerKey, Session, State, terms_at},
};

/// For [`Owner::move_to`].
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct MoveOptions {
    /// The files of the wallets that the account had before its present one.
    pub earlier_keys: Vec<PathBuf>,
    /// For a private server.
    pub invitation: Option<String>,
    /// By default 1 USDC, with no cap on play money.
    pub max_spend: Option<Usdc>,
    /// Says what would be copied and at what cost, and changes nothing.
    pub dry_run: bool,
}

/// What a move did, or in a dry run would do.
#[derive(Debug, Clone, Default, Serialize)]
#[non_exhaustive]
pub struct Moved {
    pub url: String,
    /// Where the new server is paid.
    pub network: Option<Token>,
    /// Those that are neither dead nor revoked, and so are to be told the new URL.
    pub golems: Vec<GolemName>,
    /// The one in this home, which has been told.
    pub redirected: Option<GolemName>,
    /// Some have no access there until they are given their ERC-8004 ids.
    pub need_agent_ids: bool,
    /// Vault entries, and their bytes.
    pub copied: u64,
    pub bytes: u64,
    pub already_there: u64,
    /// Those that have expired or are damaged, which stay behind.
    pub left_behind: Vec<ObjectId>,
    pub cost: Usdc,
    pub play_money: bool,
    /// What the owner has at the old server, and can withdraw from it.
    pub credit_left: Usdc,
}

impl Owner {
    /// Gives the server at `url` the same golems, keys and Vault entries. The old server keeps all that it has, and a second
    /// call copies only what is new.
    pub fn move_to(
        settings: Settings,
        credential: &Credential,
        url: &str,
        options: &MoveOptions,
    ) -> Result<Moved> {
        let (key, here) = (credential.key()?, Config::load(settings.clone())?);
        let there = Config {
            url: checked_url(url, "the new server", "https://styx.example")?,
            network: settings.network,
            ..here.clone()
        };
        if there.url == here.url {
            return Err(Error::invalid(format!("{} is the server that this home uses", here.url))
                .hint("BARDO_STYX_URL names the one to move from"));
        }
        let old = Authority::connect(&here, &key)?;
        let wallet = old.wallet("move an account")?.clone();
        let wallets = [Ok(wallet.clone())]
            .into_iter()
            .chain(options.earlier_keys.iter().map(|path| home::read_key(path)))
            .collect::<Result<Vec<_>>>()?;
        let session = Session::open(&there, wallet.clone(), Some(wallet.address().into()))?;
        let all = |owner: &Authority| {
            Result::Ok(
                [
                    owner.vault.list(None, None, usize::MAX)?,
                    owner.vault.list(None, Some(ObjectType::CladeBatch), usize::MAX)?,
                ]
                .concat(),
            )
        };
        let present: HashMap<_, _> = match Authority::as_it_is(&there, &key) {
            Err(error) if error.kind() == ErrorKind::NotFound => HashMap::new(),
            new => {
                let new = new?;
                old.check_copy(&new)?;
                all(&new)?.into_iter().map(|entry| (entry.id, entry)).collect()
            }
        };
        // The oldest first, so that the newest is the newest there too.
        let (unfit, entries): (Vec<_>, Vec<_>) =
            all(&old)?.into_iter().rev().partition(|entry| entry.expired || entry.damaged);
        let due: Vec<_> = entries.iter().filter(|entry| !present.contains_key(&entry.id)).collect();
        let is_living =
            |info: &shared_proto::api::GolemInfo| info.died_at.is_none() && info.revoked_at.is_none();
        let mut moved = Moved {
            url: there.url.clone(),
            network: session.token().ok(),
            golems: old.vault.golems()?.into_iter().filter(is_living).map(|info| info.name).collect(),
            copied: due.len() as u64,
            bytes: due.iter().map(|entry| entry.size).sum(),
            already_there: (entries.len() - due.len()) as u64,
            left_behind: unfit.iter().map(|entry| entry.id).collect(),
            cost: due.iter().map(|entry| terms_at(&session, entry).1).fold(Usdc::ZERO, Usdc::saturating_add),
            play_money: session.uses_play_money(),
            credit_left: old.vault.session.credit()?,
            ..Moved::default()
        };
        if options.dry_run {
            return Ok(moved);
        }
        session.check_cap(moved.cost, options.max_spend)?;
        moved.need_agent_ids = old.replicate(&there, &wallets, options.invitation.as_deref())?.need_agent_ids;

        let quiet = |config: &Config| {
            Authority::connect(
                &Config { events: config.events.notices_only(), ..config.clone() },
                &OwnerKey::Wallet(wallet.clone()),
            )
        };
        let (old, new, task) =
            (quiet(&here)?.vault, quiet(&there)?.vault, here.events.task("Moving", moved.bytes, Unit::Bytes));
        let agreed = std::mem::take(&mut moved.cost);
        for entry in due {
            // The server sets the price, and may have raised it.
            new.session
                .check_cap(moved.cost.saturating_add(terms_at(&new.session, entry).1), Some(agreed))?;
            match old.copy_to(&new, entry, &here.owner_dir) {
                Ok(copied) => moved.cost = moved.cost.saturating_add(copied.cost),
                Err(error) if error.kind() == ErrorKind::Damaged => {
                    (moved.copied, moved.bytes) = (moved.copied - 1, moved.bytes - entry.size);
                    moved.left_behind.push(entry.id);
                }
                Err(error) => {
                    return Err(error
                        .about(format!("{} {}", entry.object_type, entry.id))
                        .hint("the same command goes on from there"));
                }
            }
            task.advance(entry.size);
        }
        for entry in entries.iter().filter(|entry| entry.pinned && !moved.left_behind.contains(&entry.id)) {
            new.set_renewal(entry.id, true)?;
        }
        moved.redirected = redirect(&here, &moved, &new.roster)?;
        Ok(moved)
    }
}

/// Has the golem of this home use the new server, if it is one of those that moved.
fn redirect(
    Config { home, .. }: &Config,
    moved: &Moved,
    roster: &shared_proto::roster::Roster,
) -> Result<Option<GolemName>> {
    let key = home.state().exists().then(|| home::read_key(&home.key())).transpose()?;
    let Some(member) = key.and_then(|key| roster.member(key.address().into())) else { return Ok(None) };
    let network = moved.network.map(|token| ("network", token.to_string().into()));
    home.set("styx", [("url", moved.url.as_str().into())].into_iter().chain(network))?;
    State::open(home)?.update_identity(|identity| identity.network = None)?;
    Ok(Some(member.name.clone()))
}
