//! Counting the gateway's requests, and telling Styx the counts.

use std::{
    sync::mpsc::{Receiver, RecvTimeoutError},
    time::{Duration, Instant},
};

use crate::{error::Result, facade::Golem, home::Config};

/// The least time between two reports.
const PERIOD: Duration = Duration::from_secs(30);

/// One request that had a prompt.
pub struct Tally {
    pub has_context: bool,
    pub is_downgraded: bool,
}

/// Until nobody can send it more.
pub fn keep(config: Config, tallies: Receiver<Tally>) -> Result<()> {
    let (golem, mut reported_at) = (Golem::at(config)?, None::<Instant>);
    loop {
        let tally = tallies.recv_timeout(PERIOD);
        let is_last = matches!(tally, Err(RecvTimeoutError::Disconnected));
        for Tally { has_context, is_downgraded } in tally.into_iter().chain(tallies.try_iter()) {
            if let Err(error) = golem.count_relayed(has_context, is_downgraded) {
                golem.config().events.notice(format!("A request could not be counted: {error}."));
            }
        }
        if is_last || reported_at.is_none_or(|time| time.elapsed() >= PERIOD) {
            // The counts stay here until Styx has them, and a sync says why it cannot be reached.
            let _ = golem.report_relayed();
            reported_at = Some(Instant::now());
        }
        if is_last {
            return Ok(());
        }
    }
}
