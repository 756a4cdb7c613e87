//! An owner's record: a Beta distribution for each channel, which forgets.

use serde::{Deserialize, Serialize};
use shared_proto::{
    api::{Reputation, ReputationTier},
    ids::OwnerId,
    time::{Timestamp, days},
};

/// What is left of the evidence after a week.
const WEEKLY_MEMORY: f64 = 0.95;
/// Of each channel, in the order of `Channel`.
const SHARES: [f64; 3] = [0.56, 0.30, 0.14];
/// Points of score for the whole range of the multiplier, so that no record alone makes a Sovereign.
const POINTS: f64 = 200.0;

/// What is left of evidence of this age.
pub fn memory(age: std::time::Duration) -> f64 {
    WEEKLY_MEMORY.powf(age.div_duration_f64(days(7)))
}

#[derive(Debug, Clone, Copy)]
pub enum Channel {
    Performance,
    Content,
    Safety,
}

#[derive(Debug, Clone, Copy)]
pub struct Outcome {
    pub channel: Channel,
    /// From 0 to 1.
    pub success: f64,
    pub weight: f64,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Record {
    /// α and β, in the order of `Channel`.
    channels: [[f64; 2]; 3],
    at: Timestamp,
}

impl Default for Record {
    fn default() -> Self {
        Self { channels: [[1.0; 2]; 3], at: Timestamp::MIN }
    }
}

impl Record {
    /// It fades by whole hours, so that a fixed price does not move between two requests.
    fn at(self, now: Timestamp) -> Self {
        let hour = Timestamp::from_seconds(now.seconds() / 3_600 * 3_600).max(self.at);
        let memory = memory(hour.since(self.at));
        Self {
            channels: self.channels.map(|channel| channel.map(|evidence| (evidence * memory).max(1.0))),
            at: hour,
        }
    }

    pub fn with(self, outcomes: &[Outcome], now: Timestamp) -> Self {
        let mut record = self.at(now);
        for Outcome { channel, success, weight } in outcomes {
            let [alpha, beta] = &mut record.channels[*channel as usize];
            (*alpha, *beta) = (*alpha + success * weight, *beta + (1.0 - success) * weight);
        }
        record
    }

    pub fn standing(self, owner: OwnerId, identity_score: u32, now: Timestamp) -> Reputation {
        let channels = self.at(now).channels;
        let weighted =
            |values: [f64; 3]| values.iter().zip(SHARES).map(|(value, share)| value * share).sum::<f64>();
        let means @ [performance, content, safety] = channels.map(|[alpha, beta]| alpha / (alpha + beta));
        let confidence = 1.0 - 2.0 / (weighted(channels.map(|[alpha, beta]| alpha + beta)) + 2.0);
        let lead = confidence * weighted(means.map(|mean| mean - 0.5));
        let score = identity_score.saturating_add_signed((lead * POINTS).round() as i32);
        Reputation {
            owner,
            tier: ReputationTier::of(score),
            score,
            identity_score,
            composite: confidence * weighted(means),
            multiplier: 1.0 + lead,
            performance,
            content,
            safety,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: u64 = 3_600 * 500_000;

    fn after(outcomes: &[(Channel, f64, f64)], weeks: u64) -> Reputation {
        let outcomes: Vec<_> =
            outcomes.iter().map(|&(channel, success, weight)| Outcome { channel, success, weight }).collect();
        let start = Timestamp::from_seconds(START);
        Record::default().with(&outcomes, start).standing(OwnerId([0; 20]), 50, start + days(7 * weeks))
    }

    #[test]
    fn no_record_changes_no_price_and_no_tier() {
        let blank = after(&[], 0);
        assert_eq!((blank.multiplier, blank.score, blank.tier), (1.0, 50, ReputationTier::Verified));
    }

    #[test]
    fn evidence_counts_by_its_weight_and_fades() {
        let sales = [(Channel::Performance, 1.0, 8.0)];
        // α = 9 and β = 1, so the weighted α + β is 6.48, and the weighted mean 0.724.
        assert!((after(&sales, 0).multiplier - (1.0 + (1.0 - 2.0 / 8.48) * 0.224)).abs() < 1e-12);
        assert!((after(&sales, 1).performance - 8.55 / 9.55).abs() < 1e-12);
        assert_eq!(after(&sales, 50).multiplier, 1.0);
    }

    #[test]
    fn a_record_moves_the_tier_but_makes_no_sovereign() {
        let all = |success| {
            [Channel::Performance, Channel::Content, Channel::Safety].map(|channel| (channel, success, 1e6))
        };
        assert_eq!((after(&all(1.0), 0).score, after(&all(0.0), 0).tier), (150, ReputationTier::Sandbox));
    }
}
