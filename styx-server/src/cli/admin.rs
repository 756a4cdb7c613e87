//! `styx-server admin`.

use anyhow::{Context, Result, bail, ensure};
use shared_proto::{
    api::Erased,
    ids::{Address, LetheId, ListingId},
    lethe::DomainName,
    market::Climate,
};

use super::payouts;
use crate::{app::App, config::ByteSize};

#[derive(clap::Subcommand)]
pub enum Admin {
    /// Print a code that lets one owner join a private server, good for 7 days
    Invite,
    /// List the withdrawals that wait, and sign them with the treasury's key; needs only the server's URL
    PayWithdrawals(payouts::Args),
    /// Say that the database was restored from a dump; payouts and sweeping then wait for `audit`
    Restored {
        /// Read the treasury's transfers again from this block, if the RPC left some out
        #[arg(long, value_name = "N")]
        from_block: Option<u64>,
    },
    /// Wrap every stored secret under STYX_MASTER_KEY, opening with STYX_MASTER_KEY_PREVIOUS
    RotateMasterKey,
    /// Let the database take another BARDO_OWNER_ADDRESS; run it under the old one
    MoveTreasury {
        #[arg(value_parser = Address::parse_checked)]
        address: Address,
    },
    /// Show what an owner keeps and downloads, or give it quotas of its own
    Quota {
        owner: Address,
        /// Such as 500GiB, or `default`
        #[arg(long, value_name = "SIZE", value_parser = quota)]
        storage: Option<Quota>,
        /// A day: such as 500GiB, or `default`
        #[arg(long, value_name = "SIZE", value_parser = quota)]
        downloads: Option<Quota>,
    },
    /// Erase an account: its entries, golems and audit log, for good. Its credit stays its wallet's
    Erase {
        owner: Address,
        /// Go ahead; without it, only say what would go
        #[arg(long)]
        yes: bool,
    },
    /// Take a listing off the marketplace, end all access to it, and refund what is in escrow
    TakeDown {
        listing: ListingId,
        /// It is public
        #[arg(long)]
        reason: String,
    },
    /// Remove an entry from Lethe, the public commons, for good
    RemoveFromLethe {
        entry: LetheId,
        /// It goes into the public moderation log
        #[arg(long)]
        reason: String,
    },
    /// Give one of Lethe's domains, or each, a new key now, as happens every 30 days
    RotateLetheKeys { domain: Option<DomainName> },
    /// Grant an owner an identity score: 50 is Verified, who may publish to Lethe, and 500 Sovereign, who decides disputes. 0 takes it back
    Score { owner: Address, score: u32 },
    /// Set how fast listings' prices decay: calm_bull, calm_bear, unknown, volatile or crisis
    Regime { regime: Climate },
    /// Delete the entries that `audit` found damaged and whose blobs are gone
    DropLostEntries,
    /// Renew and delete Vault entries now, as a running server does every hour
    Sweep,
    /// Start again the jobs that failed too often
    RetryJobs,
}

/// `None` is the server's setting.
#[derive(Clone)]
pub struct Quota(Option<u64>);

fn quota(text: &str) -> Result<Quota, &'static str> {
    if text == "default" { Ok(Quota(None)) } else { text.parse().map(|ByteSize(bytes)| Quota(Some(bytes))) }
}

/// `false` if the chore found a fault, which it has reported.
pub async fn run(chore: Admin, app: &App) -> Result<bool> {
    match chore {
        Admin::PayWithdrawals(args) => return payouts::run(args).await,
        Admin::Invite => println!("{}", app.invite().await?),
        Admin::TakeDown { listing, reason } => {
            app.take_down(listing, &reason).await?;
            println!("Listing {listing} is taken down. A running server refunds what is in escrow for it.");
        }
        Admin::RemoveFromLethe { entry, reason } => {
            app.remove_from_lethe(entry, &reason).await?;
            println!("Entry {entry} is removed from Lethe.");
        }
        Admin::RotateLetheKeys { domain } => {
            for (domain, epoch) in app.rotate_lethe_keys(domain.as_ref()).await? {
                println!("{domain} is in epoch {epoch}.");
            }
            println!("A running server moves their entries under the new keys.");
        }
        Admin::Score { owner, score } => {
            let standing = app.grant_score(owner, score).await?;
            println!(
                "{} has a score of {}, and is in the tier {}.",
                standing.owner, standing.score, standing.tier
            );
        }
        Admin::Regime { regime } => {
            app.set_regime(regime).await?;
            println!("The regime is {regime}.");
        }
        Admin::RetryJobs => println!("Jobs started again: {}", app.retry_jobs().await?),
        Admin::DropLostEntries => println!("Entries deleted: {}", app.drop_lost_entries().await?),
        Admin::Restored { from_block } => {
            app.restored(from_block).await?;
            println!(
                "Sessions and cursors have ended. Payouts and sweeping wait until `styx-server audit` has squared the books."
            );
        }
        Admin::RotateMasterKey => {
            let (moved, left) = app.rotate_master_key().await?;
            println!("Secrets wrapped anew: {moved}.");
            ensure!(left.is_empty(), "{}", left.join("\n"));
            println!("Once every server has STYX_MASTER_KEY, only older dumps need the previous key.");
        }
        Admin::MoveTreasury { address } => {
            ensure!(
                crate::config::can_be_treasury(address),
                "the treasury must be an address whose key you alone hold"
            );
            app.move_treasury(address).await?;
            println!(
                "The treasury is now {}. Set BARDO_OWNER_ADDRESS to it, send it what the old one holds, and run `audit`.",
                address.checksummed()
            );
        }
        Admin::Quota { owner, storage, downloads } => {
            let [storage, downloads] = [storage, downloads].map(|quota| quota.map(|Quota(bytes)| bytes));
            let usage = app.set_quotas(app.find_owner(owner).await?, storage, downloads).await?;
            println!("Stored: {} of {} bytes", usage.stored, usage.storage_quota);
            println!("Downloaded today: {} of {} bytes", usage.downloaded, usage.download_quota);
        }
        Admin::Erase { owner, yes } => {
            let owner = app.find_owner(owner).await?;
            if !yes {
                let stored = app.set_quotas(owner, None, None).await?.stored;
                bail!(
                    "this would erase the account {owner}, with {stored} bytes of backups, for good; add --yes"
                );
            }
            let Erased { entries, golems, credit } =
                app.erase(owner).await?.context("it has just been erased")?;
            println!(
                "Erased {owner}, with {golems} golems and {entries} entries. Its credit of {credit} USDC stays."
            );
        }
        Admin::Sweep => {
            let swept = app
                .sweep()
                .await?
                .context("sweeping waits until `audit` has squared the books after a restore")?;
            println!(
                "Entries renewed: {}, unaffordable: {}, deleted: {}, failed: {}",
                swept.renewed, swept.unaffordable, swept.deleted, swept.failed
            );
            return Ok(swept.failed == 0);
        }
    }
    Ok(true)
}
