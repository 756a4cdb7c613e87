//! The commands by which an agent reports episodes, asks for predictions, and has the voice speak.

use std::{
    fs::File,
    path::{Path, PathBuf},
};

use serde_json::json;
use shared_proto::{
    grimoire::Regime,
    ids::EntryId,
    life::{Prediction, Report, Reported, Resolution, Situation, Tier},
    limits::MAX_RECORD_BYTES,
};

use super::{
    args::{ReasonerCap, not_an_option, or_stdin},
    output::{Output, count, fields, indented, percent, tell},
};
use crate::{
    Error, Golem, Knowledge, Result,
    error::AtPath,
    home::text::{Lines, decoded, json_object},
};

/// All of a file is checked before any of it is reported, so it is held in memory.
const MAX_FILE_BYTES: usize = 64 << 20;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Report something that happened, for the golem to learn from
    #[command(
        after_help = "Example: golem episode --signal gas_high --action swap --outcome slippage --pnl -12"
    )]
    Episode {
        #[command(flatten)]
        scene: Scene,
        #[command(flatten)]
        ending: Ending,
        /// How much it mattered [default: by how its profit or loss compares with the usual]
        #[arg(long, value_name = "0..1", allow_negative_numbers = true)]
        importance: Option<f64>,
        /// Your name for the report; the same again adds nothing
        #[arg(long)]
        key: Option<String>,
        /// Report many: a JSON object a line, with these options as its fields; - is standard input
        #[arg(long, conflicts_with_all = ["Scene", "Ending", "importance", "key"])]
        file: Option<PathBuf>,
    },
    /// Ask what the golem expects of a situation, and print the id to resolve it under
    Predict {
        #[command(flatten)]
        scene: Scene,
        /// How much hangs on it; high stakes bring in recall, mental models and the Reasoner
        #[arg(long, value_name = "0..1", allow_negative_numbers = true)]
        stakes: Option<f64>,
        /// Your own prediction, to be scored in place of the golem's
        #[arg(long, value_name = "OUTCOME")]
        expect: Option<String>,
        #[command(flatten)]
        spend: ReasonerCap,
    },
    /// Report how a predicted situation turned out, which makes an episode of it
    Resolve {
        id: EntryId,
        #[command(flatten)]
        ending: Ending,
        /// How good the decision was, for the record of its mental models [default: 1 if it went well, else 0]
        #[arg(long, value_name = "0..1", allow_negative_numbers = true)]
        quality: Option<f64>,
    },
    /// Have the voice say what the golem recalls of a topic: to its webhook, or with none in a draft
    Say {
        topic: String,
        /// Write a draft, though there is a webhook
        #[arg(long)]
        draft: bool,
        #[command(flatten)]
        spend: ReasonerCap,
    },
}

#[derive(clap::Args)]
pub struct Scene {
    /// In words; with no signal or action, its words stand in for signals
    #[arg(allow_hyphen_values = true, value_parser = not_an_option)]
    text: Option<String>,
    /// A label for something that held beforehand; give it again, or with commas, for more
    #[arg(long = "signal", value_name = "LABEL", value_delimiter = ',')]
    signals: Vec<String>,
    /// A label for what the agent does
    #[arg(long, value_name = "LABEL")]
    action: Option<String>,
    /// Episodes are compared only within a domain
    #[arg(long)]
    domain: Option<String>,
    /// The state of the market: bull, bear, sideways, high_vol, low_vol or crisis
    #[arg(long)]
    regime: Option<Regime>,
    /// Keep it, and what is learned from it, from siblings, Lethe, the Reasoner and the voice
    #[arg(long)]
    local: bool,
}

#[derive(clap::Args)]
pub struct Ending {
    /// A label for what followed
    #[arg(long, value_name = "LABEL")]
    outcome: Option<String>,
    /// It went well
    #[arg(long)]
    success: bool,
    /// It went badly
    #[arg(long, conflicts_with = "success")]
    failure: bool,
    /// Its profit or loss, in US dollars
    #[arg(long, value_name = "USD", allow_negative_numbers = true)]
    pnl: Option<f64>,
}

impl From<Scene> for Situation {
    fn from(scene: Scene) -> Self {
        let mut it = Self::default();
        (it.text, it.signals, it.action) = (scene.text.unwrap_or_default(), scene.signals, scene.action);
        (it.domain, it.regime, it.local) = (scene.domain, scene.regime, scene.local);
        it
    }
}

impl From<Ending> for Resolution {
    fn from(Ending { outcome, success, failure, pnl }: Ending) -> Self {
        let mut it = Self::default();
        (it.outcome, it.success, it.pnl) = (outcome, (success || failure).then_some(success), pnl);
        it
    }
}

fn read_reports(path: &Path) -> Result<Vec<Report>> {
    let (mut lines, mut reports, mut bytes) =
        (Lines::new(decoded(File::open(or_stdin(path))?), MAX_RECORD_BYTES), Vec::new(), 0);
    while let Some(line) = lines.next()? {
        bytes += line.len() + 1;
        if bytes > MAX_FILE_BYTES {
            return Err(Error::invalid(format!("it is over the limit of {MAX_FILE_BYTES} bytes")));
        }
        let read = |line| -> Result<Report> {
            let report: Report = json_object(line)?;
            report.validate()?;
            Some(&report.text)
                .filter(|text| !text.trim().is_empty())
                .map(|text| Knowledge::new(text).validate())
                .transpose()?;
            Ok(report)
        };
        let report = Some(line).filter(|line| !line.trim().is_empty()).map(read).transpose();
        reports.extend(report.map_err(|error| error.about(format!("line {}", lines.number)))?);
    }
    Ok(reports)
}

pub fn run(command: Command, golem: &Golem, out: &Output) -> Result<()> {
    match command {
        Command::Episode { file: Some(path), .. } => {
            let mut items = Vec::new();
            for report in read_reports(&path).at(&path)? {
                let so_far = |error: Error| {
                    error.hint(format!(
                        "the {} before it stand",
                        count(items.len() as u64, "report", "reports")
                    ))
                };
                items.push(golem.report(&report).map_err(so_far)?);
            }
            out.result(&json!({ "items": items }), |_| {
                format!("Reported {}.", count(items.len() as u64, "episode", "episodes"))
            })
        }
        Command::Episode { scene, ending, importance, key, .. } => {
            let (mut report, ending) = (Situation::from(scene).to_report(), Resolution::from(ending));
            (report.outcome, report.success, report.pnl) = (ending.outcome, ending.success, ending.pnl);
            (report.importance, report.key) = (importance, key);
            out.result(&golem.report(&report)?, describe_reported)
        }
        Command::Predict { scene, stakes, expect, spend } => {
            golem.cap_reasoner(spend.max_spend);
            let mut situation = Situation::from(scene);
            (situation.stakes, situation.expect) = (stakes, expect);
            out.result(&golem.predict(&situation)?, describe_prediction)
        }
        Command::Resolve { id, ending, quality } => {
            let mut resolution = Resolution::from(ending);
            resolution.quality = quality;
            out.result(&golem.resolve(id, &resolution)?, describe_reported)
        }
        Command::Say { topic, draft, spend } => {
            golem.cap_reasoner(spend.max_spend);
            out.result(&golem.say(&topic, !draft)?, |said| {
                tell(
                    &said
                        .draft
                        .as_ref()
                        .map_or("Posted.".into(), |path| format!("Drafted in {}.", path.display())),
                );
                said.text.clone()
            })
        }
    }
}

/// The id alone is the result, so that a script can take it.
fn describe_reported(Reported { id, expected, hit, emotion, flashbulb, .. }: &Reported) -> String {
    let foreseen = expected.as_ref().zip(*hit).map(|(expected, hit)| {
        if hit { "It was as expected.".into() } else { format!("It expected {expected}.") }
    });
    let felt = emotion.map(|emotion| {
        format!("It felt {emotion}{}.", if *flashbulb { ", and will not forget it" } else { "" })
    });
    let remarks: Vec<String> = foreseen.into_iter().chain(felt).collect();
    if !remarks.is_empty() {
        tell(&remarks.join(" "));
    }
    id.to_string()
}

fn describe_prediction(prediction: &Prediction) -> String {
    let Prediction { id, expects, probability, advice, grounds, tier, downgraded, answered_by, models } =
        prediction;
    let expects = expects
        .as_ref()
        .zip(*probability)
        .map(|(outcome, chance)| format!("{outcome} ({})", percent(chance)));
    let by = |tier: &Tier| if *tier == Tier::Rules { "rules".into() } else { format!("the {tier} model") };
    let aside = match () {
        _ if answered_by != tier => format!(", though it called for {}", by(tier)),
        _ if *downgraded => ", since what was recalled sufficed".into(),
        _ => String::new(),
    };
    let mut text = fields([
        ("Prediction", Some(id.to_string())),
        ("Expects", expects.or(Some("nothing yet; it has no episodes to go by".into()))),
        ("Advice", advice.clone()),
        ("Decided by", Some(format!("{}{aside}", by(answered_by)))),
    ]);
    for ground in grounds {
        text += &format!(
            "\n\n{} {}, from {}\n{}",
            ground.kind,
            ground.id,
            ground.source,
            indented(&ground.content)
        );
    }
    for model in models {
        text += &format!("\n\nmental model {}\n{}", model.id, indented(&model.ask.join("\n")));
    }
    text
}
