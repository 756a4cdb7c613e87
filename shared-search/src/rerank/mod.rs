//! A cross-encoder, which reads a query and an entry together. It is slower than comparing vectors, and surer.

mod bert;

use std::path::Path;

use tokenizers::{Tokenizer, TruncationParams};

use crate::error::{ModelError, unfit};

/// In tokens: of the query and the start of an entry together.
const WINDOW: usize = 256;
/// In bytes: more of an entry than can fit the window.
const MAX_READ: usize = 16 * WINDOW;

pub struct Reranker {
    tokenizer: Tokenizer,
    model: bert::Bert,
}

impl Reranker {
    /// A BERT with one output, as Hugging Face lays one out.
    pub fn from_folder(folder: &Path) -> Result<Self, ModelError> {
        let read =
            |name: &str| std::fs::read(folder.join(name)).map_err(|error| unfit(format!("{name}: {error}")));
        let load = || {
            let mut tokenizer = Tokenizer::from_bytes(read("tokenizer.json")?).map_err(unfit)?;
            tokenizer
                .with_padding(None)
                .with_truncation(Some(TruncationParams { max_length: WINDOW, ..Default::default() }))
                .map_err(unfit)?;
            let config = serde_json::from_slice(&read("config.json")?)
                .map_err(|error| unfit(format!("config.json: {error}")))?;
            Ok(Self { tokenizer, model: bert::Bert::load(&config, &read("model.safetensors")?)? })
        };
        load().map_err(|error: ModelError| error.about(&format!("{}:", folder.display())))
    }

    /// How well each text answers the query: 0 for the worst of them, and 1 for the best.
    pub fn judge(&self, query: &str, texts: &[&str]) -> Result<Vec<f32>, ModelError> {
        let logit = |text: &&str| {
            let pair = self
                .tokenizer
                .encode_fast((query, &text[..text.floor_char_boundary(MAX_READ)]), true)
                .map_err(unfit)?;
            self.model.run(pair.get_ids(), pair.get_type_ids())
        };
        let logits = texts.iter().map(logit).collect::<Result<Vec<f32>, _>>()?;
        let (least, most) = logits
            .iter()
            .fold((f32::MAX, f32::MIN), |(least, most), logit| (least.min(*logit), most.max(*logit)));
        Ok(logits
            .iter()
            .map(|logit| if most > least { (logit - least) / (most - least) } else { 1.0 })
            .collect())
    }
}
