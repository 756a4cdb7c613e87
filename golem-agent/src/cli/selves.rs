//! `golem self`.

use serde::Serialize;
use shared_proto::life::{Amendment, Lane, NoteKind, Patch, PatchStatus, SelfMemory, Trait};

use super::{
    args::{ReasonerCap, not_an_option},
    output::{Output, count, failed, table},
};
use crate::{Error, ErrorKind, Golem, Result, phrases};

#[derive(clap::Args)]
pub struct Args {
    /// With none, it checks the store and shows it
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// List the latest patches, each with its reviewer's reason
    Patches,
    /// Put a note to review: how a lane should work, with no fact, strategy, transcript or request for authority
    Add {
        /// observer, curator, dreamer or voice
        lane: Lane,
        #[arg(allow_hyphen_values = true, value_parser = not_an_option)]
        text: String,
        /// lesson, value or goal
        #[arg(long, default_value = "lesson")]
        kind: NoteKind,
        #[command(flatten)]
        spend: ReasonerCap,
    },
    /// Remove a note
    Remove { note: u64 },
    /// Move one side of the temperament, by 0.1 at most
    Nudge {
        /// caution, curiosity, sociability or cheer
        #[arg(value_name = "TRAIT")]
        which: Trait,
        #[arg(allow_negative_numbers = true)]
        by: f64,
    },
    /// Accept a patch that waits for you
    Accept {
        patch: u64,
        #[arg(long, default_value = "the owner accepts it")]
        reason: String,
    },
    /// Refuse a patch that waits for you
    Refuse {
        patch: u64,
        #[arg(long)]
        reason: String,
    },
}

#[derive(Serialize)]
struct Checked {
    #[serde(flatten)]
    selves: SelfMemory,
    problems: Vec<String>,
}

pub fn run(Args { command }: Args, golem: &Golem, out: &Output) -> Result<()> {
    let selves = golem.snapshot()?.self_memory;
    let patch = match command {
        None => {
            let checked = Checked { selves, problems: golem.check_self()? };
            let failure = (!checked.problems.is_empty()).then(|| failed(checked.problems.join("\n       ")));
            return out.outcome(&checked, failure, describe);
        }
        Some(Command::Patches) => {
            let all = |_: &_| {
                if selves.patches.is_empty() {
                    "There has been no patch.".into()
                } else {
                    patches(selves.patches.iter())
                }
            };
            return out.result(&serde_json::json!({ "items": selves.patches }), all);
        }
        Some(Command::Refuse { patch, reason }) => {
            return out.result(&golem.review_patch(patch, false, &reason)?, |it| patches([it].into_iter()));
        }
        Some(Command::Accept { patch, reason }) => golem.review_patch(patch, true, &reason)?,
        Some(Command::Add { lane, text, kind, spend }) => {
            golem.cap_reasoner(spend.max_spend);
            golem.patch_self(lane, Amendment::Add { kind, text })?
        }
        Some(Command::Nudge { which, by }) => {
            golem.patch_self(which.lane(), Amendment::Nudge { which, by })?
        }
        Some(Command::Remove { note }) => {
            let lane = selves.notes.iter().find(|it| it.id == note).map(|it| it.lane);
            golem.patch_self(
                lane.ok_or_else(|| Error::new(ErrorKind::NotFound, format!("there is no note {note}")))?,
                Amendment::Remove { note },
            )?
        }
    };
    let refusal = (patch.status == PatchStatus::Refused)
        .then(|| Error::invalid(format!("patch {} is refused: {}", patch.id, patch.reason)));
    out.outcome(&patch, refusal, |it| {
        if it.status == PatchStatus::Refused { String::new() } else { patches([it].into_iter()) }
    })
}

fn patches<'a>(patches: impl Iterator<Item = &'a Patch>) -> String {
    let one = |Patch { id, lane, from, amendment, status, reason, .. }: &Patch| {
        let what = phrases::amendment(amendment);
        format!("Patch {id}, for the {lane}, from {from}: {what}\n    {status}: {reason}")
    };
    patches.map(one).collect::<Vec<_>>().join("\n")
}

fn describe(Checked { selves, problems }: &Checked) -> String {
    if selves.seeded_at.is_none() {
        return "Its self-memory is seeded at its first tick, from PERSONA.md and PLAYBOOK.md in its home."
            .into();
    }
    let temperament: Vec<_> =
        Trait::ALL.iter().map(|which| format!("{which} {:+.2}", selves.level(*which))).collect();
    let mut parts = vec![format!("Temperament: {}", temperament.join(", "))];
    for lane in Lane::ALL {
        let notes = table(
            selves
                .of(*lane)
                .map(|note| [format!("    {}", note.id), note.kind.to_string(), note.text.clone()]),
        );
        parts.push(if notes.is_empty() {
            format!("The {lane} has no notes.")
        } else {
            format!("The {lane}\n{notes}")
        });
    }
    let waiting = patches(selves.patches.iter().filter(|it| it.status == PatchStatus::Pending));
    parts.extend((!waiting.is_empty()).then(|| format!("For `golem self accept` or `refuse`:\n{waiting}")));
    let refused = selves.patches.iter().filter(|it| it.status == PatchStatus::Refused).count() as u64;
    parts.extend((refused > 0).then(|| {
        format!("{} refused; `golem self patches` says why.", count(refused, "patch was", "patches were"))
    }));
    parts.extend(problems.is_empty().then(|| "The store is sound.".into()));
    parts.join("\n\n")
}
