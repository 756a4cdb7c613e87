//! The owner's golems: this one as it is, and its siblings as they last told the Vault.

use indicatif::HumanCount;
use ratatui::{style::Stylize, text::Span};
use shared_proto::{life::Snapshot, time::Timestamp};

use crate::{
    error::Result,
    facade::Sibling,
    tui::{
        desks::Life,
        parts::{
            figures::{ago, dotted, emotion, lag, phase_colour, sentence},
            page::{Page, Target},
        },
    },
};

const INDENT: &str = "  ";

pub fn liveness(life: &Life) -> Span<'static> {
    match &life.state.mortality.death {
        Some(_) => "† dead".red(),
        None if life.is_running => "● running".green(),
        None => "○ stopped".dim(),
    }
}

fn vitals(state: &Snapshot, page: &mut Page) {
    let (clocks, affect) = (&state.mortality, &state.affect);
    let facts = [
        Some(format!("{} {:.2}", clocks.phase, clocks.vitality).fg(phase_colour(clocks.phase))),
        Some(format!("tick {}", HumanCount(state.tick)).into()),
        Some(emotion(affect.emotion, affect.mood)),
        state.chain.as_ref().filter(|_| clocks.death.is_none()).map(lag),
    ];
    page.line([vec![INDENT.into()], dotted(facts)].concat());
}

fn sibling(Sibling { info, state }: &Sibling, now: Timestamp, page: &mut Page) {
    let standing = match (info.died_at, info.revoked_at, info.last_seen_at) {
        (Some(at), ..) => format!("† died {}", ago(at, now)).red(),
        (_, Some(at), _) => format!("revoked {}", ago(at, now)).red(),
        (.., Some(at)) => format!("seen {}", ago(at, now)).into(),
        _ => "never seen".dim(),
    };
    let as_of = state.as_ref().map(|(entry, _)| format!("state from {}", ago(entry.created_at, now)).dim());
    page.ends(dotted([Some(info.name.to_string().bold()), Some(standing)]), as_of.into_iter().collect());
    match state {
        Some((_, Ok(state))) => vitals(state, page),
        Some((_, Err(error))) => page.hanging(INDENT.into(), sentence(error).red()),
        None => page.hanging(INDENT.into(), "The Vault has no state of it.".dim()),
    }
}

pub fn page(life: &Life, siblings: Option<&Result<Vec<Sibling>>>, page: &mut Page) {
    page.stop(Target::Nothing, |page| {
        page.ends(
            dotted([Some(life.name.to_string().bold()), Some(liveness(life))]),
            vec!["this golem".dim()],
        );
        vitals(&life.state, page);
    });
    page.gap();
    match siblings {
        None => page.text("Asking Styx for its siblings…".dim()),
        Some(Err(error)) => page.text(format!("Its siblings cannot be listed: {error}.").yellow()),
        Some(Ok(siblings)) if siblings.is_empty() => page.text("Its owner has no other golem.".dim()),
        Some(Ok(siblings)) => {
            for it in siblings {
                page.stop(Target::Nothing, |page| sibling(it, life.now, page));
                page.gap();
            }
        }
    }
}
