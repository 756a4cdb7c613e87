//! A check-up: of each thing that a golem depends on, whether it is sound, and if not what to do.

use std::{os::unix::fs::PermissionsExt, time::Duration};

use serde::Serialize;
use shared_proto::{api::PaymentMode, money::Usdc, time::days};

use super::{Credential, Golem, Status};
use crate::{
    error::{ErrorKind, Result},
    home::{Config, Settings},
    styx::Session,
};

/// Past this, which of two edits is the later may be misjudged.
const MAX_SKEW: Duration = Duration::from_secs(60);
/// For changes that are not backed up. A running golem takes minutes.
const MAX_BACKUP_AGE: Duration = days(1);

/// From the best to the worst.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Health {
    Ok,
    /// It works, but something is at risk or is missed.
    Warning,
    Failed,
}

/// One check of [`Golem::diagnose`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// One of `settings`, `server`, `clock`, `model`, `golem`, `keys`, `credit` and `backup`.
    pub check: &'static str,
    pub health: Health,
    pub detail: String,
}

type Verdict = (Health, String);

fn finding(check: &'static str, verdict: Result<Verdict>) -> Finding {
    let (health, detail) = verdict.unwrap_or_else(|error| (Health::Failed, error.to_string()));
    Finding { check, health, detail }
}

fn server(config: &Config) -> Vec<Finding> {
    if !config.enabled {
        return vec![finding(
            "server",
            Ok((Health::Warning, "Styx is turned off, so nothing is backed up".into())),
        )];
    }
    let info = match Session::ask_info(config) {
        Ok(info) => info,
        Err(error) => return vec![finding("server", Err(error))],
    };
    let payments = match info.payments {
        PaymentMode::Sandbox => "a sandbox with play money",
        PaymentMode::Free => "free",
        _ => "paid in USDC",
    };
    let now = config.clock.now();
    let clock = match now.since(info.time).max(info.time.since(now)) {
        skew if skew <= MAX_SKEW => (Health::Ok, format!("within {} s of the server's", skew.as_secs() + 1)),
        _ => (
            Health::Warning,
            format!("it says {now}, and the server's {}; set whichever is wrong", info.time),
        ),
    };
    vec![
        finding("server", Ok((Health::Ok, format!("{} answers, and is {payments}", config.url)))),
        finding("clock", Ok(clock)),
    ]
}

fn model(config: &Config) -> Result<Verdict> {
    match config.model.load(&config.events, true) {
        Ok(Some(embedder)) => embedder
            .query("Does it work?")
            .map(|_| (Health::Ok, format!("{} embeds", embedder.name())))
            .map_err(Into::into),
        Ok(None) => Ok((Health::Ok, "none is wanted, so search is by keyword".into())),
        Err(error) if error.kind() == ErrorKind::Unreachable => {
            Ok((Health::Warning, format!("search is by keyword for now: {error}")))
        }
        Err(error) => Err(error),
    }
}

fn keys(golem: &Golem, settings: &Settings, is_online: bool) -> Result<Verdict> {
    let owners = Credential::find(settings)
        .ok()
        .and_then(|found| if let Credential::KeyFile(path) = found { Some(path) } else { None });
    let keys = if is_online { golem.member().connect()?.keys } else { golem.member().keys()? };
    let is_exposed =
        |path: &std::path::PathBuf| path.metadata().is_ok_and(|file| file.permissions().mode() & 0o077 != 0);
    if let Some(path) = [golem.config.home.key()].into_iter().chain(owners).find(is_exposed) {
        return Ok((
            Health::Warning,
            format!("other users can read {0}; run `chmod 600 {0}`", path.display()),
        ));
    }
    let checked = if is_online { ", as the owner's roster has it" } else { "" };
    Ok((
        Health::Ok,
        format!("it holds the key of epoch {} for the owner {}{checked}", keys.epoch(), keys.owner()),
    ))
}

fn credit(Status { funds, budget, spent, .. }: &Status) -> Option<Verdict> {
    let funds = funds.as_ref()?;
    let means = funds.credit.min(funds.allowance_left).saturating_add(funds.wallet.unwrap_or_default());
    Some(match () {
        _ if funds.payments == PaymentMode::Free => (Health::Ok, "none is needed".into()),
        _ if means == Usdc::ZERO => (
            Health::Failed,
            format!(
                "it has nothing to pay with; run `golem owner credit add 1`, or send USDC to {}",
                funds.address
            ),
        ),
        _ if spent.backups >= budget.backups => {
            (Health::Failed, "this month's `backups` budget is spent; raise it in golem.toml".into())
        }
        _ => (
            Health::Ok,
            format!(
                "{} USDC of credit, and {} in its wallet",
                funds.credit,
                funds.wallet.unwrap_or_default()
            ),
        ),
    })
}

fn backup(golem: &Golem, status: &Status) -> Result<Verdict> {
    let Some(bundle) = &status.backup else {
        return Ok(if status.entries == 0 {
            (Health::Ok, "there is nothing to back up yet".into())
        } else {
            (Health::Warning, "there is none; run `golem sync`".into())
        });
    };
    let newest = golem
        .state
        .backup_tip()?
        .entry
        .map_or(bundle.created_at, |tip| tip.created_at.max(bundle.created_at));
    let age = golem.now().since(newest);
    let made = format!("the last was made {} ago", indicatif::HumanDuration(age));
    // With no server, the warnings are about that.
    Ok(match status.warnings.first().filter(|_| status.funds.is_some()) {
        _ if bundle.expired || bundle.damaged => {
            (Health::Failed, format!("{made}, and has expired or is damaged; run `golem backup`"))
        }
        Some(_) => (Health::Warning, format!("{made}; {}", status.warnings.join("; "))),
        None if status.backed_up => (Health::Ok, format!("{made}, and holds everything")),
        None => (
            if age > MAX_BACKUP_AGE { Health::Warning } else { Health::Ok },
            format!("{made}; `golem sync` adds what is newer"),
        ),
    })
}

impl Golem {
    /// It spends nothing, and goes as far as it can even if there is no golem, or no server. It may download the model.
    pub fn diagnose(settings: Settings) -> Vec<Finding> {
        let config = match Config::load(settings.clone()) {
            Ok(config) => config,
            Err(error) => return vec![finding("settings", Err(error))],
        };
        let mut findings = vec![finding(
            "settings",
            Ok((Health::Ok, format!("the home is {}", config.home.root().display()))),
        )];
        findings.extend(server(&config));
        let is_online = findings[1].health == Health::Ok;
        findings.push(finding("model", model(&config)));
        let opened = Self::at(Config { enabled: is_online, ..config }).and_then(|golem| {
            golem.grimoire.check_present().and(golem.status()).map(|status| (golem, status))
        });
        let (golem, status) = match opened {
            Ok(opened) => opened,
            Err(error) => return [findings, vec![finding("golem", Err(error))]].concat(),
        };
        let life = if status.died_at.is_some() { "dead" } else { "alive" };
        findings.push(finding(
            "golem",
            Ok((Health::Ok, format!("{} is {life}; entries: {}", status.name, status.entries))),
        ));
        findings.push(finding("keys", keys(&golem, &settings, is_online)));
        findings.extend(credit(&status).map(|verdict| finding("credit", Ok(verdict))));
        findings.push(finding("backup", backup(&golem, &status)));
        findings
    }
}
