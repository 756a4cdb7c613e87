//! Reflection: which staged artifacts are worth publishing. With none staged it costs nothing.

use serde::Deserialize;
use serde_json::json;
use shared_proto::{
    grimoire::{DecayClass, Kind, Knowledge, Provenance, Status},
    ids::EntryId,
    life::{Happening, Perception, label},
    limits::MAX_TEXT_BYTES,
    money::Usdc,
};

use super::{Artifact, ArtifactState, Kept, Price, Strategy, book::set, words::significant};
use crate::{
    error::Result,
    grimoire::{Changes, markdown},
    home::text,
    life::{Body, Mind},
};

/// A probe's first confidence weighs as much as this many verdicts, and its record is its last so many.
const RECORD: (f64, usize) = (20.0, 50);
/// The work that a reflection and the undoing of a reorg take turns at.
pub const REFLECTING: &str = "reflecting";
const MAX_DOUBTS: usize = 10;
const TASK: &str = "An observer of a blockchain is about to sell this finding. Judge whether its figures bear it out, and \
    the chance that `claim` comes true. Give {\"confidence\": 0 to 1}.";

/// The lines of the playbook that name a contract which it changes (by address, pair or the owner's name), or the parameter.
fn doubts(body: Body, strategy: &Strategy, artifact: &Artifact) -> Vec<String> {
    let Some(changes) = artifact.figures["changes"].as_array() else { return Vec::new() };
    let addresses: Vec<_> = artifact
        .contract
        .map(|it| it.to_string())
        .into_iter()
        .chain(changes.iter().filter_map(|it| Some(it["of"].as_str()?.to_owned())))
        .collect();
    let named = strategy
        .watched
        .iter()
        .filter(|(address, name)| name.len() >= 3 && addresses.contains(&format!("{address:#x}")));
    let pairs =
        artifact.text.split(' ').filter(|word| word.contains('/') && word.starts_with(char::is_alphabetic));
    let parameters =
        changes.iter().filter_map(|it| it["parameter"].as_str()).filter(|name| name.contains(' '));
    let mut marks: Vec<_> =
        addresses.iter().filter(|it| it.starts_with("0x")).map(|address| format!("{address:.10}")).collect();
    marks.extend(named.map(|(_, name)| label(name)).chain(parameters.map(String::from)));
    marks.extend(
        pairs
            .filter_map(|pair| pair.split_once('/'))
            .flat_map(|(a, b)| [format!("{a}/{b}"), format!("{b}/{a}")])
            .map(|pair| label(&pair)),
    );
    let playbook = text::read(&body.config.home.playbook(), MAX_TEXT_BYTES).unwrap_or_default();
    let bears = |(heading, rule): &(Option<&str>, String)| {
        [heading.unwrap_or_default(), rule]
            .iter()
            .any(|text| marks.iter().any(|mark| label(text).contains(mark)))
    };
    markdown::items(&playbook)
        .into_iter()
        .filter(bears)
        .map(|(_, rule)| format!("{rule:.300}"))
        .take(MAX_DOUBTS)
        .collect()
}

fn warn_owner(changes: &mut Changes, artifact: &Artifact, doubts: &[String]) {
    let mut note = Knowledge::new(format!(
        "{}. That puts these lines of the playbook in doubt:\n- {}",
        artifact.title,
        doubts.join("\n- ")
    ));
    (note.kind, note.decay_class, note.local, note.confidence, note.sources) =
        (Kind::Warning, DecayClass::Tactical, true, artifact.confidence, vec![artifact.id]);
    changes.create(
        EntryId::derived_from(format!("doubts of {}", artifact.id).as_bytes()),
        Provenance::Probe,
        note,
    );
}

/// Those of a live chain wait until `now` is up to date and has confirmed their blocks.
pub fn reflect(body: Body, strategy: &Strategy, now: Option<&Perception>) -> Result<()> {
    #[derive(Deserialize)]
    struct Judged {
        confidence: f64,
    }
    let is_settled = |kept: &Kept| {
        !kept.live
            || now
                .is_some_and(|now| !now.stale && kept.artifact.to_block + strategy.confirmations <= now.block)
    };
    let _alone = body.config.home.turn(REFLECTING)?;
    let mut staged = body.grimoire.artifacts::<Kept>(true)?;
    staged.retain(|kept| kept.state == ArtifactState::Staged && is_settled(kept));
    let (mut mind, mut changes) = (Mind::new(body), Changes::default());
    for Kept { mut artifact, verdict, .. } in staged {
        let (held, judged) = body.grimoire.record_of(&artifact.probe, artifact.to_block, RECORD.1)?;
        let by_record = (artifact.confidence * RECORD.0 + f64::from(held)) / (RECORD.0 + f64::from(judged));
        // The Reasoner can only lower it.
        let opinion = mind.ask::<Judged>(
            TASK,
            &json!({ "finding": artifact.text, "claim": artifact.recipe.claim }),
            30,
        );
        artifact.confidence = significant(
            opinion.map_or(by_record, |it| by_record.min((by_record + it.confidence.max(0.0)) / 2.0)),
            2,
        );
        let (id, price, doubts) =
            (artifact.id, strategy.price(artifact.kind), doubts(body, strategy, &artifact));
        let is_refuted = verdict.is_some_and(|verdict| verdict.held == Some(false));
        let state = match price {
            _ if artifact.confidence < strategy.threshold(artifact.kind) => ArtifactState::Withheld,
            Price::Of(_) if !is_refuted => ArtifactState::Unlisted,
            _ => ArtifactState::Unpriced,
        };
        set(&mut changes, id, "artifact.confidence", &artifact.confidence)?;
        set(&mut changes, id, "state", &state)?;
        if state != ArtifactState::Withheld {
            let mut entry = artifact.to_entry(price == Price::Free)?;
            entry.status = if is_refuted { Status::Deprecated } else { Status::Active };
            changes.create(id, Provenance::Probe, entry);
            changes.events.extend((price == Price::Free).then_some(Happening::ArtifactPublished {
                id,
                listing: None,
                price: Usdc::ZERO,
            }));
        }
        if !doubts.is_empty() {
            set(&mut changes, id, "doubts", &doubts)?;
            warn_owner(&mut changes, &artifact, &doubts);
        }
    }
    body.commit(changes)
}
