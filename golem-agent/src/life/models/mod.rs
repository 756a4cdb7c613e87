//! Mental models: ideas that give a hard decision a shape, and a record of which have helped.

mod index;
mod library;
mod record;

pub use index::ModelIndex;
pub use library::{Library, MentalModel};
pub use record::ModelRecord;
use serde::Serialize;

/// A model that suits a situation.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Scaffold {
    #[serde(flatten)]
    pub model: MentalModel,
    /// By keyword and meaning, from 0 to 1 for the best.
    pub relevance: f32,
    /// That, with the boost or penalty of its record.
    pub score: f32,
}

#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Scaffolds {
    /// The best first.
    pub models: Vec<Scaffold>,
    /// The same as a block for a prompt. Empty if there are none.
    pub prompt: String,
}

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

impl Scaffolds {
    pub(crate) fn new(models: Vec<Scaffold>) -> Self {
        let element = |Scaffold { model: MentalModel { id, name, idea, ask, limit, .. }, .. }: &Scaffold| {
            let parts = [("idea", idea)]
                .into_iter()
                .chain(ask.iter().map(|question| ("ask", question)))
                .chain([("limit", limit)]);
            let parts = parts
                .filter(|(_, text)| !text.is_empty())
                .map(|(tag, text)| format!("<{tag}>{}</{tag}>\n", escaped(text)));
            format!("<model id=\"{id}\" name=\"{}\">\n{}</model>\n", escaped(name), parts.collect::<String>())
        };
        let elements: String = models.iter().map(element).collect();
        let prompt =
            if models.is_empty() { elements } else { format!("<mental_models>\n{elements}</mental_models>") };
        Self { models, prompt }
    }
}
