//! BERT's forward pass, from safetensors. A framework that reads these would add minutes to every build.

use rten_gemm::{BiasVector, GemmExecutor, GemmInputA, GemmInputB, GemmOptions};
use rten_tensor::{NdTensorView, prelude::*};
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;

use crate::error::{ModelError, unfit};

type Result<T> = std::result::Result<T, ModelError>;

#[derive(Deserialize)]
pub struct Config {
    model_type: String,
    hidden_act: String,
    hidden_size: usize,
    intermediate_size: usize,
    num_attention_heads: usize,
    num_hidden_layers: usize,
    layer_norm_eps: f32,
}

/// A linear map, or the scale and shift of a normalisation.
struct Weights {
    weight: Vec<f32>,
    bias: Vec<f32>,
}

struct Layer {
    query: Weights,
    key: Weights,
    value: Weights,
    attended: Weights,
    attended_norm: Weights,
    widen: Weights,
    narrow: Weights,
    norm: Weights,
}

pub struct Bert {
    width: usize,
    heads: usize,
    epsilon: f32,
    /// Of words, positions and segments.
    tables: [Vec<f32>; 3],
    norm: Weights,
    layers: Vec<Layer>,
    pooler: Weights,
    classifier: Weights,
}

/// The rows of `a` times each row of `b`, where both have rows of `width`.
fn dots(a: &[f32], b: &[f32], width: usize, bias: Option<&[f32]>) -> Result<Vec<f32>> {
    let (a, b) = (
        NdTensorView::from_data([a.len() / width, width], a),
        NdTensorView::from_data([b.len() / width, width], b),
    );
    let mut out = vec![0.0; a.size(0) * b.size(0)];
    let options = GemmOptions { bias: bias.map(BiasVector::Row), ..Default::default() };
    GemmExecutor::<f32, f32, f32>::new()
        .gemm(&mut out, GemmInputA::Unpacked(a), GemmInputB::Unpacked(b.transposed()), options)
        .map_err(unfit)?;
    Ok(out)
}

impl Weights {
    fn map(&self, rows: &[f32]) -> Result<Vec<f32>> {
        dots(rows, &self.weight, self.weight.len() / self.bias.len(), Some(&self.bias))
    }

    /// Adds `more` to `rows`, and normalises each row.
    fn add_and_normalise(&self, rows: &mut [f32], more: &[f32], epsilon: f32) {
        rows.iter_mut().zip(more).for_each(|(x, more)| *x += more);
        for row in rows.chunks_exact_mut(self.bias.len()) {
            let mean = row.iter().sum::<f32>() / row.len() as f32;
            let deviation =
                (row.iter().map(|x| (x - mean).powi(2)).sum::<f32>() / row.len() as f32 + epsilon).sqrt();
            for (x, (scale, shift)) in row.iter_mut().zip(self.weight.iter().zip(&self.bias)) {
                *x = (*x - mean) / deviation * scale + shift;
            }
        }
    }
}

/// By its usual approximation, written so as to need one exponential.
fn gelu(x: f32) -> f32 {
    x / (1.0 + (-1.595_769 * (x + 0.044_715 * x * x * x)).exp())
}

impl Bert {
    pub fn load(config: &Config, bytes: &[u8]) -> Result<Self> {
        let (width, wide, heads) = (config.hidden_size, config.intermediate_size, config.num_attention_heads);
        if config.model_type != "bert"
            || !config.hidden_act.starts_with("gelu")
            || width * wide == 0
            || !width.is_multiple_of(heads)
        {
            return Err(unfit("it is not a BERT with GELU, as cross-encoder/ms-marco-MiniLM-L6-v2 is"));
        }
        let file =
            SafeTensors::deserialize(bytes).map_err(|error| unfit(format!("model.safetensors: {error}")))?;
        let tensor = |name: &str, shape: &[usize]| {
            let found = file
                .tensor(name)
                .ok()
                .filter(|found| found.dtype() == Dtype::F32 && found.shape().ends_with(shape));
            let found = found
                .ok_or_else(|| unfit(format!("it has no {name} of 32-bit floats in the shape {shape:?}")))?;
            Result::Ok(
                found.data().as_chunks().0.iter().map(|bytes| f32::from_le_bytes(*bytes)).collect::<Vec<_>>(),
            )
        };
        let weights = |name: &str, shape: &[usize]| {
            Result::Ok(Weights {
                weight: tensor(&format!("{name}.weight"), shape)?,
                bias: tensor(&format!("{name}.bias"), &shape[..1])?,
            })
        };
        let table = |name: &str| tensor(&format!("bert.embeddings.{name}_embeddings.weight"), &[width]);
        let layer = |number| {
            let part =
                |name: &str, shape: &[usize]| weights(&format!("bert.encoder.layer.{number}.{name}"), shape);
            Ok(Layer {
                query: part("attention.self.query", &[width, width])?,
                key: part("attention.self.key", &[width, width])?,
                value: part("attention.self.value", &[width, width])?,
                attended: part("attention.output.dense", &[width, width])?,
                attended_norm: part("attention.output.LayerNorm", &[width])?,
                widen: part("intermediate.dense", &[wide, width])?,
                narrow: part("output.dense", &[width, wide])?,
                norm: part("output.LayerNorm", &[width])?,
            })
        };
        Ok(Self {
            width,
            heads,
            epsilon: config.layer_norm_eps,
            tables: [table("word")?, table("position")?, table("token_type")?],
            norm: weights("bert.embeddings.LayerNorm", &[width])?,
            layers: (0..config.num_hidden_layers).map(layer).collect::<Result<_>>()?,
            pooler: weights("bert.pooler.dense", &[width, width])?,
            classifier: weights("classifier", &[1, width])?,
        })
    }

    /// The logit for one sequence of tokens.
    pub fn run(&self, tokens: &[u32], segments: &[u32]) -> Result<f32> {
        let mut state = vec![0.0; tokens.len() * self.width];
        for (position, row) in state.chunks_exact_mut(self.width).enumerate() {
            for (table, at) in
                self.tables.iter().zip([tokens[position] as usize, position, segments[position] as usize])
            {
                let embedding = table
                    .chunks_exact(self.width)
                    .nth(at)
                    .ok_or_else(|| unfit("the reranker's tokenizer does not fit its weights"))?;
                row.iter_mut().zip(embedding).for_each(|(x, more)| *x += more);
            }
        }
        self.norm.add_and_normalise(&mut state, &[], self.epsilon);
        for layer in &self.layers {
            let attended = layer.attended.map(&self.attend(layer, &state)?)?;
            layer.attended_norm.add_and_normalise(&mut state, &attended, self.epsilon);
            let wide: Vec<_> = layer.widen.map(&state)?.into_iter().map(gelu).collect();
            layer.norm.add_and_normalise(&mut state, &layer.narrow.map(&wide)?, self.epsilon);
        }
        let pooled: Vec<_> = self.pooler.map(&state[..self.width])?.into_iter().map(f32::tanh).collect();
        Ok(self.classifier.map(&pooled)?[0])
    }

    fn attend(&self, layer: &Layer, state: &[f32]) -> Result<Vec<f32>> {
        let (count, size) = (state.len() / self.width, self.width / self.heads);
        let (queries, keys, values) =
            (layer.query.map(state)?, layer.key.map(state)?, layer.value.map(state)?);
        let mut out = vec![0.0; state.len()];
        for start in (0..self.width).step_by(size) {
            let head = |rows: &[f32]| {
                rows.chunks_exact(self.width)
                    .flat_map(|row| &row[start..start + size])
                    .copied()
                    .collect::<Vec<_>>()
            };
            let mut shares = dots(&head(&queries), &head(&keys), size, None)?;
            for row in shares.chunks_exact_mut(count) {
                let most = row.iter().copied().fold(f32::MIN, f32::max);
                row.iter_mut().for_each(|x| *x = ((*x - most) / (size as f32).sqrt()).exp());
                let sum: f32 = row.iter().sum();
                row.iter_mut().for_each(|x| *x /= sum);
            }
            let columns: Vec<_> = (start..start + size)
                .flat_map(|column| values[column..].iter().step_by(self.width))
                .copied()
                .collect();
            for (row, mixed) in
                out.chunks_exact_mut(self.width).zip(dots(&shares, &columns, count, None)?.chunks_exact(size))
            {
                row[start..start + size].copy_from_slice(mixed);
            }
        }
        Ok(out)
    }
}
