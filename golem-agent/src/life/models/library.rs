//! The models that ship with the golem, and its owner's.

use std::{
    collections::{BTreeMap, HashMap},
    fs::File,
    io::Read,
    path::Path,
};

use serde::{Deserialize, Serialize};
use shared_proto::ids::EntryId;

use crate::{
    error::{AtPath, Error, ErrorKind, Result},
    home::text::{Lines, decoded},
};

const SHIPPED: &str = include_str!("library.jsonl");

/// Three go into a prompt, and each is embedded whole.
const MAX_LINE_BYTES: usize = 4 << 10;
/// All are read whenever one is wanted.
const MAX_OWN_MODELS: usize = 5_000;
const MAX_ID_BYTES: usize = 48;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct MentalModel {
    /// Such as `base-rates`. Left out of an owner's file, it is made from the name.
    #[serde(default)]
    pub id: String,
    pub name: String,
    #[serde(default)]
    pub field: String,
    pub idea: String,
    /// The situations that call for it.
    #[serde(default)]
    pub when: String,
    /// Questions that apply it.
    #[serde(default)]
    pub ask: Vec<String>,
    /// Where it misleads.
    #[serde(default)]
    pub limit: String,
}

/// Ids are forgiving of letter case, spaces and punctuation.
fn slug(text: &str) -> String {
    let lower = shared_proto::life::label(text).replace(['\'', '’'], "");
    lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-")
}

impl MentalModel {
    fn parse(line: &str) -> Result<Self> {
        let mut model: Self = crate::home::text::json_object(line)?;
        model.id = slug(if model.id.is_empty() { &model.name } else { &model.id });
        if model.name.trim().is_empty() || model.idea.trim().is_empty() {
            return Err(Error::invalid("a model needs a name and an idea"));
        }
        if !(1..=MAX_ID_BYTES).contains(&model.id.len()) {
            return Err(Error::invalid(format!(
                "give it an id of 1 to {MAX_ID_BYTES} letters, digits and hyphens"
            )));
        }
        Ok(model)
    }

    /// What is embedded: it is as near to a situation as the nearest of these.
    pub(super) fn views(&self) -> Vec<String> {
        let mut views = vec![self.texts().join("\n")];
        if !self.when.is_empty() {
            views.extend([self.when.clone(), format!("{}\n{}", self.name, self.idea)]);
        }
        views
    }

    /// What it is found by.
    pub(super) fn texts(&self) -> Vec<&str> {
        [&self.name, &self.when, &self.idea].into_iter().chain(&self.ask).map(String::as_str).collect()
    }
}

fn read(source: impl Read) -> Result<Vec<MentalModel>> {
    let (mut lines, mut models, mut seen) =
        (Lines::new(decoded(source), MAX_LINE_BYTES), Vec::new(), HashMap::new());
    while let Some(line) = lines.next()?.map(str::trim) {
        let parsed = Some(line).filter(|line| !line.is_empty()).map(MentalModel::parse).transpose();
        let Some(model) = parsed.map_err(|error| error.about(format!("line {}", lines.number)))? else {
            continue;
        };
        if let Some(first) = seen.insert(model.id.clone(), lines.number) {
            return Err(Error::invalid(format!(
                "lines {first} and {} both have the id {}",
                lines.number, model.id
            )));
        }
        if models.len() == MAX_OWN_MODELS {
            return Err(Error::invalid(format!("it has over {MAX_OWN_MODELS} models")));
        }
        models.push(model);
    }
    Ok(models)
}

/// Each model under the id that the index knows it by.
pub struct Library(pub(super) BTreeMap<EntryId, MentalModel>);

impl Library {
    /// One of the owner's takes the place of a shipped one with its id. The file may be missing.
    pub fn load(owners: &Path) -> Result<Self> {
        let own = if owners.exists() { read(File::open(owners).at(owners)?).at(owners)? } else { Vec::new() };
        let all = read(SHIPPED.as_bytes())?.into_iter().chain(own);
        Ok(Self(all.map(|model| (EntryId::derived_from(model.id.as_bytes()), model)).collect()))
    }

    /// By its id or its name.
    pub fn get(&self, name: &str) -> Result<&MentalModel> {
        let id = slug(name);
        let found = self
            .0
            .get(&EntryId::derived_from(id.as_bytes()))
            .or_else(|| self.0.values().find(|model| slug(&model.name) == id));
        found.ok_or_else(|| {
            Error::new(ErrorKind::NotFound, format!("there is no mental model {name:.60}"))
                .hint("`golem models list` names them")
        })
    }

    /// By field, and then by id.
    pub fn all(&self) -> Vec<&MentalModel> {
        let mut all: Vec<_> = self.0.values().collect();
        all.sort_by_key(|model| (&model.field, &model.id));
        all
    }
}

#[cfg(test)]
mod tests {
    use shared_search::claim::Claim;

    use super::*;

    #[test]
    fn over_two_hundred_are_shipped_each_whole_and_no_two_alike() {
        let models = read(SHIPPED.as_bytes()).unwrap();
        assert!(models.len() >= 200, "{}", models.len());
        let ideas: Vec<_> = models.iter().map(|model| Claim::of(&model.idea)).collect();
        for (place, model) in models.iter().enumerate() {
            assert!(
                model.ask.len() >= 2
                    && ![&model.field, &model.when, &model.limit].iter().any(|text| text.is_empty()),
                "{}",
                model.id
            );
            for (other, idea) in models.iter().zip(&ideas).take(place) {
                assert!(
                    slug(&other.name) != slug(&model.name) && idea.overlap(&ideas[place]) < 0.4,
                    "{} and {}",
                    other.id,
                    model.id
                );
            }
        }
    }
}
