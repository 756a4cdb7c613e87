//! A sentence model in ONNX, run in this process.

use std::{
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use rten::{Model, ModelOptions, NodeId, RunOptions, ThreadPool};
use rten_tensor::{NdTensor, Tensor, prelude::*};
use serde_json::Value;
use shared_proto::ids::Bytes32;
use tokenizers::Tokenizer;

use super::{Backend, Result};
use crate::error::unfit;

/// Where a folder may have its weights. The first that is there is used.
const WEIGHTS: [&str; 4] =
    ["model.onnx", "onnx/model.onnx", "model_quantized.onnx", "onnx/model_quantized.onnx"];
/// In tokens, with the special ones. Time grows faster than length, and little is gained beyond this.
const MAX_WINDOW: usize = 256;

pub struct Files {
    weights: Vec<u8>,
    tokenizer: Vec<u8>,
    /// Of the weights and the tokenizer.
    pub digests: [Bytes32; 2],
    window: usize,
    /// The first token's vector stands for the text, rather than the mean of all.
    pools_first: bool,
}

impl Files {
    pub fn new(weights: Vec<u8>, tokenizer: Vec<u8>, digests: [Bytes32; 2]) -> Self {
        Self { weights, tokenizer, digests, window: MAX_WINDOW, pools_first: false }
    }

    pub fn read(folder: &Path) -> Result<Self> {
        let read = |name: &str| {
            let path = folder.join(name);
            std::fs::read(&path).map_err(|error| unfit(format!("{}: {error}", path.display())))
        };
        let setting = |name: &str, key: &str| match folder.join(name).exists() {
            true => serde_json::from_slice::<Value>(&read(name)?)
                .map(|json| json[key].clone())
                .map_err(|error| unfit(format!("{}: {error}", folder.join(name).display()))),
            false => Ok(Value::Null),
        };
        let weights = WEIGHTS.iter().find(|name| folder.join(name).exists());
        let weights = weights.ok_or_else(|| {
            unfit(format!("{} is not a folder that holds {}", folder.display(), WEIGHTS.join(" or ")))
        })?;
        let (weights, tokenizer) = (read(weights)?, read("tokenizer.json")?);
        let digests = [Bytes32::sha256(&weights), Bytes32::sha256(&tokenizer)];
        let window = setting("sentence_bert_config.json", "max_seq_length")?.as_u64();
        Ok(Self {
            window: window.map_or(MAX_WINDOW, |window| MAX_WINDOW.min(window as usize)),
            pools_first: setting("1_Pooling/config.json", "pooling_mode_cls_token")? == true,
            ..Self::new(weights, tokenizer, digests)
        })
    }

    pub fn identity(&self) -> String {
        format!("{} {} {} {}", self.digests[0], self.digests[1], self.window, self.pools_first)
    }
}

pub struct Onnx {
    model: Model,
    tokenizer: Tokenizer,
    output: NodeId,
    window: usize,
    special_tokens: usize,
    pools_first: bool,
    /// One thread each. Whole texts in parallel are quicker than one text on many threads.
    workers: Vec<Arc<ThreadPool>>,
}

impl Onnx {
    pub fn load(Files { weights, tokenizer, window, pools_first, .. }: Files) -> Result<Self> {
        let (model, tokenizer) = std::thread::scope(|scope| {
            let tokenizer = scope.spawn(|| Tokenizer::from_bytes(tokenizer));
            (ModelOptions::with_all_ops().prepack_weights(true).load(weights), tokenizer.join())
        });
        let model = model.map_err(|error| unfit(format!("its weights cannot be loaded: {error}")))?;
        let mut tokenizer = tokenizer
            .unwrap_or_else(|_| Err("it is malformed".into()))
            .map_err(|error| unfit(format!("its tokenizer.json cannot be loaded: {error}")))?;
        // The file may ask for both, at a length far below the model's.
        tokenizer.with_padding(None).with_truncation(None).map_err(unfit)?;
        let output = model.find_node("sentence_embedding").or(model.output_ids().first().copied());
        Ok(Self {
            output: output.ok_or_else(|| unfit("it has no output"))?,
            special_tokens: tokenizer.encode_fast("", true).map_err(unfit)?.len(),
            workers: (0..crate::cores()).map(|_| Arc::new(ThreadPool::with_num_threads(1))).collect(),
            model,
            tokenizer,
            window,
            pools_first,
        })
    }

    /// One text at a time: a quantised model scales by its whole input, so a batch would change the result.
    /// With no `worker`, it runs on every core.
    fn embed(&self, text: &str, worker: Option<&Arc<ThreadPool>>) -> Result<Vec<f32>> {
        let encoding = self.tokenizer.encode_fast(text, true).map_err(unfit)?;
        let ids: Vec<i32> = encoding.get_ids().iter().take(self.window).map(|id| *id as i32).collect();
        let count = ids.len();
        let inputs =
            [("input_ids", ids), ("attention_mask", vec![1; count]), ("token_type_ids", vec![0; count])]
                .into_iter()
                .filter_map(|(name, data)| {
                    Some((self.model.find_node(name)?, NdTensor::from_data([1, count], data).into()))
                });
        let options = RunOptions::default().with_thread_pool(worker.cloned());
        let [output] = self
            .model
            .run_n(inputs.collect(), [self.output], Some(options))
            .map_err(|error| unfit(format!("the model does not run as a sentence model: {error}")))?;
        let output: Tensor<f32> = output.try_into().map_err(unfit)?;

        let dimensions = output.shape().last().copied().unwrap_or(1).max(1);
        let mut sum = vec![0.0; dimensions];
        for token in output.to_vec().chunks_exact(dimensions).take(if self.pools_first { 1 } else { count }) {
            sum.iter_mut().zip(token).for_each(|(sum, x)| *sum += x);
        }
        Ok(sum)
    }
}

impl Backend for Onnx {
    fn window(&self) -> usize {
        self.window.saturating_sub(self.special_tokens)
    }

    fn count_tokens(&self, text: &str) -> usize {
        self.tokenizer.encode_fast(text, false).map_or(text.len(), |encoding| encoding.len())
    }

    fn can_read(&self, text: &str) -> bool {
        let unknown = ["[UNK]", "<unk>"].iter().find_map(|token| self.tokenizer.token_to_id(token));
        let Ok(encoding) = self.tokenizer.encode(text, false) else { return false };
        let tokens = encoding.get_ids().iter().zip(encoding.get_offsets());
        let lost: usize =
            tokens.filter(|(id, _)| Some(**id) == unknown).map(|(_, (start, end))| end - start).sum();
        lost * 2 < text.len()
    }

    fn run(&self, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        if let [text] = texts {
            return Ok(vec![self.embed(text, None)?]);
        }
        let next = AtomicUsize::new(0);
        let work = |worker| {
            let places = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            places
                .map_while(|place| Some((place, self.embed(texts.get(place)?, Some(worker)))))
                .collect::<Vec<_>>()
        };
        let mut done: Vec<_> = std::thread::scope(|scope| {
            let threads: Vec<_> =
                self.workers.iter().map(|worker| scope.spawn(move || work(worker))).collect();
            // What a thread that panicked took is missed by the caller's count.
            threads.into_iter().flat_map(|thread| thread.join().unwrap_or_default()).collect()
        });
        done.sort_by_key(|(place, _)| *place);
        done.into_iter().map(|(_, vector)| vector).collect()
    }
}
