//! How well each of Lethe's domains has served this golem.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use shared_proto::lethe::DomainName;

/// The share of the average that its newest sample has.
const EMA: f64 = 0.2;
/// Under this rate a domain is asked unprompted only once in so many times, so that it can still recover.
const POOR: (f64, u32) = (0.2, 5);

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Success {
    /// A moving average from 0 to 1, which starts at a half.
    pub rate: f64,
    pub samples: u32,
    /// Unprompted questions that it was left out of, since it was last asked.
    pub passed_over: u32,
}

/// An entry from Lethe that is confirmed, or is acted on with success, counts for its domain. One that is
/// contradicted or fails counts against it, and so does a question that the domain has no answer to.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct LetheSuccessTracker {
    pub domains: BTreeMap<DomainName, Success>,
}

impl LetheSuccessTracker {
    pub(crate) fn record(&mut self, domain: &DomainName, went_well: bool) {
        let success =
            self.domains.entry(domain.clone()).or_insert(Success { rate: 0.5, samples: 0, passed_over: 0 });
        success.rate += EMA * (f64::from(went_well) - success.rate);
        success.samples += 1;
    }

    /// Whether an unprompted question is to be put to this domain.
    pub(crate) fn admit(&mut self, domain: &DomainName) -> bool {
        let Some(success) = self.domains.get_mut(domain).filter(|success| success.rate < POOR.0) else {
            return true;
        };
        success.passed_over = (success.passed_over + 1) % POOR.1;
        success.passed_over == 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_domain_that_keeps_failing_is_asked_once_in_five_times_until_it_recovers() {
        let (mut tracker, gas) = (LetheSuccessTracker::default(), "gas".parse().unwrap());
        for _ in 0..4 {
            tracker.record(&gas, false);
        }
        assert!((tracker.domains[&gas].rate - 0.2048).abs() < 1e-9 && tracker.admit(&gas));
        tracker.record(&gas, false);
        assert_eq!([(); 5].map(|()| tracker.admit(&gas)), [false, false, false, false, true]);
        tracker.record(&gas, true);
        assert!(tracker.admit(&gas));
    }
}
