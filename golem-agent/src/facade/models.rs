//! Mental models, as one golem has them. None of it needs Styx.

use std::collections::HashMap;

use shared_proto::recall::Query;

use super::Golem;
use crate::{
    error::Result,
    grimoire::Decided,
    life::{Library, MentalModel, ModelIndex, ModelRecord, Scaffolds},
};

/// The shipped models and the owner's, with the lineage's record of each. Keep it, to ask it again quickly.
pub struct MentalModels<'a> {
    golem: &'a Golem,
    library: Library,
    records: HashMap<String, ModelRecord>,
    /// Opened when it is first searched.
    index: Option<ModelIndex>,
}

impl Golem {
    /// Reads `models.jsonl` in the home too, if there is one.
    pub fn mental_models(&self) -> Result<MentalModels<'_>> {
        let library = Library::load(&self.config.home.mental_models())?;
        Ok(MentalModels { golem: self, library, records: self.model_records()?, index: None })
    }

    fn model_records(&self) -> Result<HashMap<String, ModelRecord>> {
        Ok(self
            .grimoire
            .model_uses()?
            .into_iter()
            .map(|(model, tally)| (model, ModelRecord::of(&tally)))
            .collect())
    }
}

impl MentalModels<'_> {
    /// By field, and then by id.
    pub fn all(&self) -> Vec<&MentalModel> {
        self.library.all()
    }

    /// By its id or its name.
    pub fn get(&self, name: &str) -> Result<&MentalModel> {
        self.library.get(name)
    }

    pub fn record(&self, model: &MentalModel) -> ModelRecord {
        self.records.get(&model.id).copied().unwrap_or_default()
    }

    /// Those that best suit a situation, which is plain text. The first call embeds any that are new.
    pub fn scaffolds(&mut self, situation: &str, limit: usize) -> Result<Scaffolds> {
        Query::new(situation, limit).validate()?;
        let index =
            self.index.take().map_or_else(|| ModelIndex::open(&self.golem.config, &self.library), Ok)?;
        self.index
            .insert(index)
            .best(&self.library, &self.golem.grimoire, situation, limit)
            .map(Scaffolds::new)
    }

    /// Records how a decision went that these models were used in: for all of them, or if one is unknown for none.
    pub fn report(&mut self, models: &[impl AsRef<str>], decided: &Decided) -> Result<()> {
        let ids =
            models.iter().map(|name| Ok(self.get(name.as_ref())?.id.clone())).collect::<Result<Vec<_>>>()?;
        self.golem.grimoire.record_model_uses(&ids, decided)?;
        self.records = self.golem.model_records()?;
        Ok(())
    }
}
