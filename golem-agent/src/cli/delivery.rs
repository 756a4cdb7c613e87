//! What came of a command's uploads.

use super::output::{count, size, usdc};
use crate::{Delivery, Error, phrases::kept_until};

/// A backup that is only queued is a failure, so that `golem backup && rm -r` cannot lose it.
pub fn undelivered(delivery: &Delivery) -> Option<Error> {
    let obstacle = delivery.obstacle.clone()?;
    Some(match delivery.waiting.len() as u64 {
        0 => obstacle,
        waiting => obstacle.hint(format!(
            "{} in the queue for `golem sync`",
            count(waiting, "upload waits", "uploads wait")
        )),
    })
}

pub fn describe_delivery(delivery: &Delivery) -> String {
    let uploaded = delivery.uploaded.iter().map(|uploaded| {
        let (entry, cost) = (&uploaded.value, usdc(uploaded.cost, uploaded.play_money));
        format!(
            "Uploaded {} {}: {}, {}, for {cost}.\n",
            entry.object_type,
            entry.id,
            size(entry.size),
            kept_until(entry)
        )
    });
    let waiting = delivery
        .waiting
        .iter()
        .map(|item| format!("Queued {} {}: {}.\n", item.object_type, item.id, size(item.size)));
    let topped_up = delivery.topped_up.iter().map(|bought| {
        format!(
            "Bought {} of credit, so that Styx can renew the backup.\n",
            usdc(bought.cost, bought.play_money)
        )
    });
    uploaded.chain(topped_up).chain(waiting).collect()
}
