//! `golem models`.

use serde::Serialize;
use serde_json::json;

use super::{
    args::not_an_option,
    output::{Output, count, indented, table, tell},
};
use crate::{Decided, Error, Golem, MentalModel, MentalModels, ModelRecord, Result};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Find the models that best suit a situation
    Suggest {
        /// Plain text
        #[arg(allow_hyphen_values = true, value_parser = not_an_option)]
        situation: String,
        /// How many to give
        #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..=20))]
        limit: u8,
        /// Print them as a block for a language model's prompt
        #[arg(long)]
        prompt: bool,
    },
    /// Report how a decision went that these models were used in
    Report {
        /// Their ids
        #[arg(value_name = "MODEL", required = true)]
        models: Vec<String>,
        /// Your name for the decision; reporting it again takes the place of the first report
        #[arg(long, value_name = "NAME")]
        decision: String,
        /// How good the decision was
        #[arg(long, value_name = "0..1", allow_negative_numbers = true)]
        quality: f64,
        /// Its profit or loss, in US dollars
        #[arg(long, value_name = "USD", allow_negative_numbers = true)]
        pnl: Option<f64>,
        /// What it was about, such as lending
        #[arg(long)]
        domain: Option<String>,
    },
    /// List the models, with those of your own in the home's models.jsonl, and how each has served
    List {
        /// Only this field's, such as markets
        #[arg(long)]
        field: Option<String>,
    },
    /// Show one model, by its id or its name
    Show { model: String },
}

#[derive(Serialize)]
struct Shown<'a> {
    #[serde(flatten)]
    model: &'a MentalModel,
    #[serde(flatten)]
    record: ModelRecord,
}

fn shown<'a>(models: &MentalModels, model: &'a MentalModel) -> Shown<'a> {
    Shown { model, record: models.record(model) }
}

fn describe(MentalModel { id, name, idea, when, ask, limit, .. }: &MentalModel) -> String {
    let parts = [("", idea), ("When: ", when)]
        .into_iter()
        .chain(ask.iter().map(|question| ("- ", question)))
        .chain([("But: ", limit)]);
    let lines: Vec<_> =
        parts.filter(|(_, text)| !text.is_empty()).map(|(label, text)| format!("{label}{text}")).collect();
    format!("{id}  {}\n{}", name.replace('\n', " "), indented(&lines.join("\n")))
}

fn effectiveness(ModelRecord { effectiveness, boost, .. }: ModelRecord) -> String {
    let nudge = if boost == 0.0 { String::new() } else { format!(" ({boost:+})") };
    effectiveness.map(|mean| format!("{mean:.2}{nudge}")).unwrap_or_default()
}

fn rows(all: &[Shown]) -> String {
    let row = |Shown { model, record }: &Shown| {
        [model.id.clone(), model.field.replace('\n', " "), record.uses.to_string(), effectiveness(*record)]
    };
    table(
        [["MODEL", "FIELD", "USES", "EFFECTIVENESS"].map(String::from)]
            .into_iter()
            .chain(all.iter().map(row)),
    )
}

pub fn run(command: Command, golem: &Golem, out: &Output) -> Result<()> {
    let mut models = golem.mental_models()?;
    match command {
        Command::Suggest { situation, limit, prompt } => {
            out.result(&models.scaffolds(&situation, limit.into())?, |found| {
                if found.models.is_empty() {
                    tell("No model matches.");
                }
                let each = || {
                    found
                        .models
                        .iter()
                        .map(|scaffold| describe(&scaffold.model))
                        .collect::<Vec<_>>()
                        .join("\n\n")
                };
                if prompt { found.prompt.clone() } else { each() }
            })
        }
        Command::Report { models: used, decision, quality, pnl, domain } => {
            models.report(&used, &Decided { pnl, domain, ..Decided::new(decision, quality) })?;
            let all =
                used.iter().map(|name| Ok(shown(&models, models.get(name)?))).collect::<Result<Vec<_>>>()?;
            out.result(&json!({ "items": all }), |_| rows(&all))
        }
        Command::List { field } => {
            let mut all: Vec<_> = models.all().into_iter().map(|model| shown(&models, model)).collect();
            let mut fields: Vec<_> = all.iter().map(|it| it.model.field.as_str()).collect();
            fields.dedup();
            all.retain(|it| field.as_ref().is_none_or(|field| field.eq_ignore_ascii_case(&it.model.field)));
            if all.is_empty() {
                return Err(Error::invalid(format!(
                    "no model has that field; use one of {}",
                    fields.join(", ")
                )));
            }
            out.result(&json!({ "items": all }), |_| rows(&all))
        }
        Command::Show { model } => {
            out.result(&shown(&models, models.get(&model)?), |Shown { model, record }| {
                let judged = if record.effectiveness.is_some() {
                    format!(", with an effectiveness of {}", effectiveness(*record))
                } else {
                    String::new()
                };
                format!(
                    "{}\nUsed in {}{judged}.",
                    describe(model),
                    count(record.uses, "decision", "decisions")
                )
            })
        }
    }
}
