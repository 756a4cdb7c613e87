//! `golem owner move`.

use std::path::PathBuf;

use super::{
    args::{SpendArgs, check_is_path},
    output::{Output, count, size, usdc},
};
use crate::{Credential, MoveOptions, Moved, Owner, Result, Settings, proto::money::Usdc};

#[derive(clap::Args)]
pub struct Args {
    /// The new server
    url: String,
    /// Say what it would copy and cost, and change nothing
    #[arg(long)]
    dry_run: bool,
    /// The key of a wallet that the account had before a rekey; give each
    #[arg(long, value_name = "FILE")]
    earlier_key: Vec<PathBuf>,
    /// An invitation code, for a private server
    #[arg(long, value_name = "CODE")]
    invite: Option<String>,
    #[command(flatten)]
    spend: SpendArgs,
}

pub fn run(
    Args { url, dry_run, earlier_key, invite, spend }: Args,
    settings: Settings,
    credential: &Credential,
    out: &Output,
) -> Result<()> {
    earlier_key.iter().try_for_each(|path| check_is_path(path))?;
    let (options, is_overridden) = (
        MoveOptions { earlier_keys: earlier_key, invitation: invite, max_spend: spend.max_spend, dry_run },
        settings.url.is_some(),
    );
    out.result(&Owner::move_to(settings, credential, &url, &options)?, |moved| {
        describe(moved, dry_run, is_overridden)
    })
}

fn describe(moved: &Moved, dry_run: bool, is_overridden: bool) -> String {
    let Moved { url, left_behind, credit_left, .. } = moved;
    let (entries, cost) =
        (count(moved.copied, "Vault entry", "Vault entries"), usdc(moved.cost, moved.play_money));
    let others: Vec<_> = moved
        .golems
        .iter()
        .filter(|name| Some(*name) != moved.redirected.as_ref())
        .map(ToString::to_string)
        .collect();
    let network = moved.network.map_or(String::new(), |network| format!(" and network = \"{network}\""));
    let lines = [
        Some(format!(
            "{} {entries} ({}) to {url}, for {cost}.",
            if dry_run { "It would copy" } else { "Copied" },
            size(moved.bytes)
        )),
        (moved.already_there > 0).then(|| format!("Already there: {}.", moved.already_there)),
        (!left_behind.is_empty()).then(|| {
            format!(
                "Left behind, as expired or damaged: {}.",
                left_behind.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
            )
        }),
        moved.redirected.as_ref().map(|name| {
            format!(
                "{name} now uses it{}.",
                if is_overridden { ", once BARDO_STYX_URL names it too" } else { "" }
            )
        }),
        (!dry_run && !others.is_empty()).then(|| {
            format!("In the golem.toml of {}, set url = \"{url}\"{network} under [styx].", others.join(", "))
        }),
        moved.need_agent_ids.then(|| {
            "A golem that needs an ERC-8004 id has no access until `golem owner agent NAME ID`.".into()
        }),
        (*credit_left > Usdc::ZERO).then(|| {
            format!("The credit of {credit_left} USDC stays at the old server, as do listings and purchases.")
        }),
        (!dry_run && moved.cost > Usdc::ZERO)
            .then(|| "Backups are renewed from credit at the new one: `golem owner credit add 1`.".into()),
    ];
    lines.into_iter().flatten().collect::<Vec<_>>().join("\n")
}
