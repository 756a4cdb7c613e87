//! Wording that the commands and the knowledge browser share.

use shared_proto::{
    api::{PaymentMode, VaultEntry},
    grimoire::{Pad, Pattern},
    life::{Amendment, Curation, DeathPhase, Mortality, Threat},
    money::Usdc,
    time::Timestamp,
};

use crate::{
    facade::{Funds, Status},
    grimoire::Entry,
};

/// Of a generation that has lived a while on its predecessor's playbook.
pub const ALERT: &str =
    "its playbook is still almost all its predecessor's. It may follow rules that it has not earned.";

/// To the minute, in UTC.
pub fn when(time: Timestamp) -> String {
    format!("{} {}", time.day(), time.to_string().split_once('T').map_or("", |(_, clock)| &clock[..5]))
}

pub fn size(bytes: u64) -> String {
    indicatif::HumanBytes(bytes).to_string()
}

pub fn count(number: u64, one: &str, many: &str) -> String {
    format!("{} {}", indicatif::HumanCount(number), if number == 1 { one } else { many })
}

/// A share from 0 to 1.
pub fn percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}

pub fn usdc(amount: Usdc, play_money: bool) -> String {
    format!("{amount} USDC{}", if play_money { " (play money)" } else { "" })
}

pub fn kept_until(entry: &VaultEntry) -> String {
    entry.expires_at.map_or("kept for good".into(), |expiry| format!("kept until {}", expiry.day()))
}

pub fn describe_funds(funds: &Funds) -> Vec<(&'static str, Option<String>)> {
    if funds.payments == PaymentMode::Free {
        return vec![("Payments", Some("none: this server is free".into()))];
    }
    let play_money = funds.payments == PaymentMode::Sandbox;
    let allowance = format!("this golem may use {} more this month", funds.allowance_left);
    let held = funds.wallet.map_or("an unknown balance".into(), |balance| usdc(balance, play_money));
    let network =
        funds.network.filter(|_| !play_money).map_or(String::new(), |network| format!(" on {network}"));
    vec![
        ("Wallet", Some(format!("{held} at {}{network}", funds.address))),
        ("Credit", Some(format!("{}; {allowance}", usdc(funds.credit, play_money)))),
    ]
}

pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn mood(Pad { pleasure, arousal, dominance }: Pad) -> String {
    let [pleasure, arousal, dominance] =
        [pleasure, arousal, dominance].map(|axis| (axis * 100.0).round() / 100.0 + 0.0);
    format!("pleasure {pleasure:+.2}, arousal {arousal:+.2}, dominance {dominance:+.2}")
}

pub fn clocks(ticks: u64, clocks: &Mortality) -> String {
    let (ticks, mortal) =
        (count(ticks, "tick", "ticks"), if clocks.mortal { "mortal" } else { "not mortal" });
    match &clocks.death {
        None => format!("{ticks}; {}, with a vitality of {:.2}; {mortal}", clocks.phase, clocks.vitality),
        Some(death) => {
            let state = match death.phase {
                DeathPhase::Done => "its legacy is in the Vault",
                DeathPhase::Legacy => "its legacy has yet to reach the Vault",
                _ => "it has yet to write its testament",
            };
            format!("ended after {ticks} ({}); {state}", one_line(&death.cause))
        }
    }
}

pub fn epistemic(clocks: &Mortality) -> String {
    let senescent = (clocks.senescent_ticks > 0)
        .then(|| format!(", too few for {}", count(clocks.senescent_ticks, "tick", "ticks")));
    format!("{} of predictions come true{}", percent(clocks.epistemic), senescent.unwrap_or_default())
}

pub fn hazard(clocks: &Mortality) -> String {
    format!("a chance of 1 in {} of dying in a tick", indicatif::HumanCount((1.0 / clocks.hazard) as u64))
}

pub fn curation(Curation { episodes, candidates, active, demoted, heuristics, .. }: &Curation) -> String {
    format!(
        "{} weighed; insights: {active} active, {candidates} candidate, {demoted} deprecated or archived; {} in the playbook",
        count(*episodes, "episode", "episodes"),
        count(*heuristics, "rule", "rules")
    )
}

pub fn backup(status: &Status) -> String {
    let Some(entry) = &status.backup else { return "none yet".into() };
    let changes = match (status.backed_up, &status.funds) {
        (false, _) => "NOT up to date",
        (true, Some(_)) => "up to date",
        (true, None) => "up to date, when Styx last said so",
    };
    let deltas = if status.deltas > 0 {
        format!(" and {}", count(status.deltas, "delta", "deltas"))
    } else {
        String::new()
    };
    format!("{}{deltas}, {}; {changes}", when(entry.created_at), kept_until(entry))
}

pub fn provenance(entry: &Entry) -> String {
    match entry.generations {
        0 => entry.provenance.to_string(),
        generations => {
            format!("{}, {} ago", entry.provenance, count(generations.into(), "generation", "generations"))
        }
    }
}

pub fn pattern(Pattern { hits, trials, base, .. }: &Pattern) -> String {
    format!("held in {hits} of {trials} episodes, against {} otherwise", percent(*base))
}

pub fn amendment(amendment: &Amendment) -> String {
    match amendment {
        Amendment::Add { kind, text } => format!("add the {kind} “{text}”"),
        Amendment::Remove { note } => format!("remove note {note}"),
        Amendment::Nudge { which, by } => format!("move {which} by {by:+}"),
        _ => "something that a newer version asked for".into(),
    }
}

pub fn response(threat: &Threat) -> String {
    match (threat.covered, &threat.response) {
        (true, Some(rule)) => format!("The playbook says: {rule}"),
        (_, Some(plan)) => format!("The playbook has no answer. It would: {plan}"),
        _ => "The playbook has no answer.".into(),
    }
}
