//! The commands that write to the Grimoire.

use std::{io, path::Path};

use serde_json::json;
use shared_proto::{
    grimoire::{DecayClass, Kind, Metadata, Provenance, Regime, Status, Verdict},
    ids::EntryId,
    limits::MAX_TEXT_BYTES,
};

use super::{args::not_an_option, output::Output};
use crate::{Golem, Knowledge, Result, error::AtPath, home::text::read_all};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Write an entry in the Grimoire, the golem's local memory, and print its id
    Remember {
        /// - is standard input
        #[arg(allow_hyphen_values = true, value_parser = not_an_option)]
        text: String,
        /// How the golem came by it: self, probe, dream, backtested, synthetic or replicant
        #[arg(long, default_value = "self")]
        source: Provenance,
        /// Share it only once its confidence reaches its kind's gate, such as 0.6 for an insight
        #[arg(long)]
        gated: bool,
        #[command(flatten)]
        fields: Fields,
    },
    /// Change an entry
    Edit {
        id: EntryId,
        /// Its new text
        #[arg(long, allow_hyphen_values = true)]
        content: Option<String>,
        #[command(flatten)]
        fields: Fields,
        /// Why its confidence changes, for its history
        #[arg(long, default_value = "edited")]
        reason: String,
    },
    /// Delete an entry, here and, after a sync, from siblings and the searchable index
    Forget { id: EntryId },
    /// Record that experience bore an entry out, or did not
    Validate {
        id: EntryId,
        /// confirmed or contradicted
        verdict: Verdict,
        /// The episode that shows it; the same evidence counts once
        #[arg(long, value_name = "ID")]
        evidence: Option<EntryId>,
    },
    /// Record that the agent acted on an entry, and how that went
    Outcome {
        id: EntryId,
        #[arg(value_parser = ["success", "failure"])]
        result: String,
        /// The profit or loss, in US dollars
        #[arg(long, allow_negative_numbers = true)]
        pnl: Option<f64>,
    },
}

#[derive(clap::Args)]
pub struct Fields {
    /// insight (the default), episode, heuristic, warning, causal_link, strategy_fragment, regime_shift,
    /// dream_journal or death_reflection
    #[arg(long)]
    kind: Option<Kind>,
    /// The field that it belongs to, such as dex-lp
    #[arg(long)]
    domain: Option<String>,
    /// From 0 to 1 (0.5 by default)
    #[arg(long, allow_negative_numbers = true)]
    confidence: Option<f64>,
    /// How fast it goes stale: structural (never; the default), regime_conditional, tactical or ephemeral
    #[arg(long, value_name = "CLASS")]
    decay_class: Option<DecayClass>,
    /// active (the default), candidate, deprecated or archived
    #[arg(long)]
    status: Option<Status>,
    /// A label; repeat it for several
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    /// A state of the market in which it holds: bull, bear, sideways, high_vol, low_vol or crisis; repeatable
    #[arg(long = "regime", value_name = "REGIME")]
    regimes: Vec<Regime>,
    /// A JSON object of your own
    #[arg(long, value_name = "JSON")]
    metadata: Option<Metadata>,
    /// Keep it from siblings and from the searchable index; it is still backed up
    #[arg(long)]
    local: bool,
    /// Undo --local or --gated
    #[arg(long, conflicts_with = "local")]
    shared: bool,
}

impl Fields {
    fn apply(self, knowledge: &mut Knowledge) {
        knowledge.kind = self.kind.unwrap_or(knowledge.kind);
        knowledge.domain = self.domain.or(knowledge.domain.take());
        knowledge.confidence = self.confidence.unwrap_or(knowledge.confidence);
        knowledge.decay_class = self.decay_class.unwrap_or(knowledge.decay_class);
        knowledge.status = self.status.unwrap_or(knowledge.status);
        knowledge.local = self.local || (knowledge.local && !self.shared);
        knowledge.gated &= !self.shared;
        if !self.tags.is_empty() {
            knowledge.tags = self.tags;
        }
        if !self.regimes.is_empty() {
            knowledge.regimes = self.regimes;
        }
        if let Some(metadata) = self.metadata {
            knowledge.metadata = metadata;
        }
    }
}

pub fn run(command: Command, golem: &Golem, out: &Output) -> Result<()> {
    match command {
        Command::Remember { mut text, source, gated, fields } => {
            if text == "-" {
                text =
                    read_all(io::stdin(), MAX_TEXT_BYTES).at(Path::new("standard input"))?.trim_end().into();
            }
            let mut knowledge = Knowledge::new(text);
            knowledge.gated = gated;
            fields.apply(&mut knowledge);
            out.result(&golem.remember_from(source, knowledge)?, |entry| entry.id.to_string())
        }
        Command::Edit { id, content, fields, reason } => {
            let entry = golem.edit(id, &reason, |knowledge| {
                fields.apply(knowledge);
                if let Some(content) = content {
                    knowledge.content = content;
                }
            })?;
            out.result(&entry, |_| format!("Saved {id}."))
        }
        Command::Forget { id } => {
            golem.forget(id)?;
            out.result(&json!({ "id": id, "forgotten": true }), |_| format!("Forgot {id}."))
        }
        Command::Validate { id, verdict, evidence } => {
            golem.validate(id, verdict, evidence)?;
            out.result(&golem.history(id)?, |so_far| {
                format!("Confirmations: {}. Contradictions: {}.", so_far.confirmations, so_far.contradictions)
            })
        }
        Command::Outcome { id, result, pnl } => {
            golem.record_outcome(id, result == "success", pnl)?;
            out.result(&golem.history(id)?, |so_far| {
                format!("Successes: {} of {}.", so_far.successes, so_far.activations)
            })
        }
    }
}
