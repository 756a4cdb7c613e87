//! What came of the decisions that mental models were used in. It is the lineage's own, and is inherited.

use std::collections::HashMap;

use shared_proto::grimoire::{ModelUse, Record};

use super::{Grimoire, writer::Writer};
use crate::error::{Error, Result};

/// A decision's name and its domain are labels, not text.
const MAX_LABEL_BYTES: usize = 256;

/// How a decision turned out.
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Decided {
    /// Any name of the caller's. Reporting it again takes the place of the first report.
    pub decision: String,
    /// From 0 to 1: how good the decision was.
    pub quality: f64,
    /// In US dollars.
    pub pnl: Option<f64>,
    pub domain: Option<String>,
}

impl Decided {
    pub fn new(decision: impl Into<String>, quality: f64) -> Self {
        Self { decision: decision.into(), quality, pnl: None, domain: None }
    }

    fn validate(&self) -> Result<()> {
        let fault = if !(0.0..=1.0).contains(&self.quality) {
            format!("the quality is {}, but must be from 0 to 1", self.quality)
        } else if self.pnl.is_some_and(|pnl| !pnl.is_finite()) {
            "the profit or loss must be a finite number".into()
        } else if self
            .domain
            .iter()
            .chain([&self.decision])
            .any(|label| label.is_empty() || label.len() > MAX_LABEL_BYTES)
        {
            format!("a decision's name, and its domain, have 1 to {MAX_LABEL_BYTES} bytes")
        } else {
            return Ok(());
        };
        Err(Error::invalid(fault))
    }
}

/// One model's decisions, each as it was last reported.
pub struct ModelTally {
    pub uses: u32,
    /// The mean.
    pub quality: f64,
    /// The sum.
    pub pnl: Option<f64>,
}

impl Writer<'_> {
    pub(super) fn record_model_uses(&mut self, models: &[String], decided: &Decided) -> Result<()> {
        decided.validate()?;
        models.iter().try_for_each(|model| {
            let (Decided { decision, quality, pnl, domain }, stamp) = (decided.clone(), self.next_stamp());
            self.merge(Record::ModelUse(ModelUse {
                stamp,
                model: model.clone(),
                decision,
                quality,
                pnl,
                domain,
            }))
        })
    }
}

impl Grimoire {
    pub fn record_model_uses(&self, models: &[String], decided: &Decided) -> Result<()> {
        self.learn(|writer| writer.record_model_uses(models, decided))
    }

    /// For each model that has been used.
    pub fn model_uses(&self) -> Result<HashMap<String, ModelTally>> {
        let mut select = self.db.prepare_cached(
            "SELECT model, COUNT(*), AVG(quality), SUM(pnl) FROM (
                 SELECT record ->> 'model' AS model, record ->> 'quality' AS quality, record ->> 'pnl' AS pnl, MAX(key)
                 FROM facts WHERE type = 'model_use' GROUP BY model, record ->> 'decision'
             ) GROUP BY model",
        )?;
        let read = |row: &rusqlite::Row| {
            Ok((row.get(0)?, ModelTally { uses: row.get(1)?, quality: row.get(2)?, pnl: row.get(3)? }))
        };
        select.query_and_then([], read)?.collect()
    }
}
