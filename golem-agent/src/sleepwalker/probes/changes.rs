//! Upgrades, changes of owner and of parameters, and proposals to make them.

use alloy_primitives::Address;
use serde_json::json;
use shared_proto::{
    grimoire::Severity,
    life::{ArtifactKind, Field},
};

use super::{DAY, Finding, Probe, Scene, recipe};
use crate::{
    chain::{Event, Step, function_named, implementation_of},
    sleepwalker::{
        RecipeTest,
        words::{counted, quoted},
    },
};

const UPGRADE: Probe = Probe("upgrade", Field::Safety, ArtifactKind::Warning, 0.9);
const PARAMETER: Probe = Probe("parameter_change", Field::Governance, ArtifactKind::Warning, 0.9);
const PROPOSAL: Probe = Probe("proposal", Field::Governance, ArtifactKind::Warning, 0.7);
/// Changes or calls that an artifact spells out.
const SPELT_OUT: usize = 10;

fn finding(
    step: &Step,
    title: String,
    text: String,
    severity: Severity,
    figures: serde_json::Value,
    recipe: crate::sleepwalker::Recipe,
) -> Finding {
    Finding {
        subject: step.tx.to_string(),
        title,
        text,
        severity: Some(severity),
        blocks: None,
        transactions: vec![step.tx],
        figures,
        recipe,
    }
}

/// `steps` are one contract's, in one transaction.
fn control(scene: &mut Scene, steps: &[&Step]) {
    let (address, mut changes, mut fact) = (steps[0].address, Vec::new(), None);
    let mut is_first = false;
    for step in steps {
        let Event::Control { what, from, to } = step.event else { continue };
        is_first |= from == Some(Address::ZERO);
        let slot = || {
            implementation_of(
                scene.reader.filter(|_| from.is_none())?,
                address,
                scene.block.number.checked_sub(1)?,
            )
            .ok()?
        };
        let from = from.or_else(slot).map(|from| format!("{from:#x}")).or(step.was.clone());
        fact = fact.or(Some(scene.fact(format!("{what} {address:#x}"), format!("{to:#x}"))));
        changes.push((what, from, to));
    }
    // A contract that is being made has nothing to change from.
    let was_there =
        || scene.reader?.code(address, scene.block.number.checked_sub(1)?).ok().map(|code| !code.is_empty());
    let Some(fact) = fact.filter(|_| was_there().unwrap_or(!is_first)) else { return };
    let (name, is_code) =
        (scene.name(address), changes.iter().any(|(what, ..)| ["implementation", "beacon"].contains(what)));
    let is_renounced = !is_code && changes.iter().all(|(.., to)| to.is_zero());
    let each = |(what, from, to): &(&str, Option<String>, Address)| {
        let code = scene
            .reader
            .filter(|_| !to.is_zero())
            .and_then(|reader| reader.code(*to, scene.block.number).ok());
        let nature = code.map(|code| {
            if code.is_empty() {
                ", which has no code".into()
            } else {
                format!(", a contract of {}", counted(code.len(), "byte"))
            }
        });
        format!(
            "Its {what} {}is now {to:#x}{}.",
            from.as_ref().map(|from| format!("was {from} and ")).unwrap_or_default(),
            nature.unwrap_or_default()
        )
    };
    let (title, advice, severity) = match (is_code, is_renounced) {
        (true, _) => (
            "was upgraded",
            "Audits and simulations of the old code no longer hold, and approvals to it now serve the new.",
            Severity::High,
        ),
        (_, true) => {
            ("was renounced", "Nobody can use its owner's functions now, not even to mend it.", Severity::Low)
        }
        _ => ("changed hands", "Whoever that is can do all that the last could.", Severity::Medium),
    };
    let text = format!(
        "In block {}, {name} {title}. {} {advice}",
        scene.block.number,
        changes.iter().take(SPELT_OUT).map(each).collect::<Vec<_>>().join(" ")
    );
    let listed: Vec<_> = changes
        .iter()
        .take(SPELT_OUT)
        .map(|(what, from, to)| json!({ "parameter": what, "old_value": from, "new_value": to }))
        .collect();
    let recipe =
        recipe(RecipeTest::Holds, 7 * DAY, fact, format!("its {} stays so for a week", changes[0].0));
    scene.found(
        &UPGRADE,
        address,
        finding(
            steps[0],
            format!("A change of code or control: {name}"),
            text,
            severity,
            json!({ "changes": listed }),
            recipe,
        ),
    );
}

fn parameters(scene: &mut Scene, steps: &[&Step]) {
    let (address, mut said, mut listed, mut first) = (steps[0].address, Vec::new(), Vec::new(), None);
    for step in steps.iter().filter(|step| matches!(step.event, Event::Parameter { .. })).take(SPELT_OUT) {
        let Event::Parameter { name, of, from, to, affects } = &step.event else { continue };
        let (from, what) = (
            from.as_ref().or(step.was.as_ref()),
            of.as_ref().map_or(name.to_string(), |of| format!("{name} of {of}")),
        );
        if from != Some(to) {
            first = first.or(Some((scene.fact(format!("{what} {address:#x}"), to), what.clone(), affects)));
            said.push(format!(
                "The {what} {}is now {to}.",
                from.map(|from| format!("was {from} and ")).unwrap_or_default()
            ));
            listed.push(json!({ "parameter": name, "of": of, "old_value": from, "new_value": to }));
        }
    }
    let (Some((fact, what, affects)), name) = (first, scene.name(address)) else { return };
    let text = format!(
        "In block {}, a parameter of {name} changed. {} Rules that assume the old value are in doubt: those on {affects}.",
        scene.block.number,
        said.join(" ")
    );
    let (figures, recipe) = (
        json!({ "changes": listed, "affects": affects }),
        recipe(RecipeTest::Holds, 7 * DAY, fact, format!("the {what} stays so for a week")),
    );
    scene.found(
        &PARAMETER,
        address,
        finding(steps[0], format!("A parameter changed: {name}"), text, Severity::Medium, figures, recipe),
    );
}

fn proposal(scene: &mut Scene, step: &Step) {
    let key = |id| format!("proposal {:#x} {id}", step.address);
    let (id, proposer, calls, ends, description) = match &step.event {
        Event::Decided { id, is_executed } => {
            scene.fact(key(id), is_executed);
            return;
        }
        Event::Proposal { id, proposer, calls, ends, description } => {
            (id, proposer, calls, ends, description)
        }
        _ => return,
    };
    let (mut said, mut listed) = (Vec::new(), Vec::new());
    for (target, signature, data) in calls.iter().take(SPELT_OUT) {
        let known = function_named(signature, data);
        let words = data
            .get(if signature.is_empty() { 4 } else { 0 }..)
            .unwrap_or_default()
            .chunks_exact(32)
            .take(4)
            .map(alloy_primitives::U256::from_be_slice);
        let arguments: Vec<_> = words
            .map(|word| if word.bit_len() > 128 { format!("{word:#042x}") } else { word.to_string() })
            .collect();
        said.push(match known {
            Some((function, parameter)) => format!(
                "set the {parameter} of {}, by {}({})",
                scene.name(*target),
                function.split('(').next().unwrap_or_default(),
                arguments.join(", ")
            ),
            None if signature.is_empty() => format!(
                "call 0x{} on {}",
                alloy_primitives::hex::encode(data.get(..4).unwrap_or_default()),
                scene.name(*target)
            ),
            None => format!("call {} on {}", quoted(signature), scene.name(*target)),
        });
        listed.push(json!({ "of": target, "parameter": known.map(|(_, parameter)| parameter), "arguments": arguments }));
    }
    let text = format!(
        "In block {}, {proposer:#x} made proposal {id} to {:#x}, which it describes as {}. Voting ends at block or second {ends}, as the governor counts. In {} it would {}.",
        scene.block.number,
        step.address,
        quoted(description),
        counted(calls.len(), "call"),
        if said.is_empty() { "do nothing".into() } else { said.join("; ") },
    );
    let severity = if calls.iter().any(|(target, ..)| scene.protocols.0.contains_key(target)) {
        Severity::Medium
    } else {
        Severity::Low
    };
    let (figures, recipe) = (
        json!({ "proposal": id.to_string(), "changes": listed }),
        recipe(RecipeTest::Happens, 21 * DAY, (key(id), true), "it is executed within three weeks"),
    );
    let finding =
        finding(step, format!("A proposal to {:#x}, decoded", step.address), text, severity, figures, recipe);
    scene.found(&PROPOSAL, step.address, Finding { subject: id.to_string(), ..finding });
}

pub fn take(scene: &mut Scene, steps: &[Step]) {
    for step in steps {
        proposal(scene, step);
    }
    let mut changes: Vec<_> = steps
        .iter()
        .filter(|step| matches!(step.event, Event::Control { .. } | Event::Parameter { .. }))
        .collect();
    changes.sort_by_key(|step| step.address);
    for steps in changes.chunk_by(|a, b| (a.tx, a.address) == (b.tx, b.address)) {
        control(scene, steps);
        parameters(scene, steps);
    }
}
