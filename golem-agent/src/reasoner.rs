//! The seam to a language model. Whatever uses one also works by rules without it.

use serde_json::{Value, json};
use shared_proto::money::Usdc;
use shared_search::{embed::ModelError, web};

use crate::{
    error::{Error, ErrorKind, Result},
    home::{Provider, ReasonerConfig},
};

const ANTHROPIC_VERSION: &str = "2023-06-01";
/// For a prompt whose tokens nobody has counted. It errs high.
const BYTES_PER_TOKEN: u64 = 3;

pub struct Prompt<'a> {
    /// Ours alone.
    pub system: &'a str,
    /// Users' text goes here, as JSON.
    pub user: String,
    pub max_tokens: u32,
}

pub struct Reply {
    pub text: String,
    pub cost: Usdc,
}

pub trait Reasoner {
    fn ask(&self, prompt: &Prompt) -> Result<Reply>;

    /// For a budget to be checked beforehand.
    fn most_cost(&self, prompt: &Prompt) -> Usdc;
}

pub fn connect(config: &ReasonerConfig) -> Box<dyn Reasoner> {
    Box::new(Remote { agent: web::agent(&config.url, config.timeout), config: config.clone() })
}

struct Remote {
    config: ReasonerConfig,
    agent: ureq::Agent,
}

fn tokens_in(texts: &[&str]) -> u64 {
    texts.iter().map(|text| text.len() as u64).sum::<u64>().div_ceil(BYTES_PER_TOKEN)
}

impl Remote {
    fn cost(&self, input: u64, output: u64) -> Usdc {
        let millionths = |tokens: u64, price: Usdc| u128::from(tokens) * u128::from(price.micros());
        let total = millionths(input, self.config.input_price)
            .saturating_add(millionths(output, self.config.output_price));
        Usdc::from_micros(total.div_ceil(1_000_000).try_into().unwrap_or(u64::MAX))
    }

    /// The path, the headers and the body.
    fn request(
        &self,
        Prompt { system, user, max_tokens }: &Prompt,
    ) -> (&'static str, Vec<(&'static str, String)>, Value) {
        let ReasonerConfig { provider, model, key, url, .. } = &self.config;
        match provider {
            Provider::Anthropic => {
                let headers = key
                    .iter()
                    .map(|key| ("x-api-key", key.clone()))
                    .chain([("anthropic-version", ANTHROPIC_VERSION.into())]);
                (
                    "/messages",
                    headers.collect(),
                    json!({ "model": model, "max_tokens": max_tokens, "system": system, "messages": [{ "role": "user", "content": user }] }),
                )
            }
            Provider::OpenAi => {
                // OpenAI's newer models refuse the older name, which is the only one that some other servers know.
                let limit =
                    if url == provider.default_url() { "max_completion_tokens" } else { "max_tokens" };
                let messages =
                    json!([{ "role": "system", "content": system }, { "role": "user", "content": user }]);
                let headers = key.iter().map(|key| ("authorization", format!("Bearer {key}")));
                (
                    "/chat/completions",
                    headers.collect(),
                    json!({ "model": model, limit: max_tokens, "messages": messages }),
                )
            }
        }
    }
}

impl Reasoner for Remote {
    fn ask(&self, prompt: &Prompt) -> Result<Reply> {
        let ((path, headers, body), subject) =
            (self.request(prompt), format!("the Reasoner at {}", self.config.url));
        let reply = web::post_json(
            &self.agent,
            &format!("{}{path}", self.config.url),
            &headers,
            &body,
            self.config.key.as_deref(),
            self.config.timeout,
        );
        let reply = reply.map_err(|error| match error.about(&subject) {
            ModelError::Unavailable(why) => Error::new(ErrorKind::Unreachable, why),
            ModelError::Unfit(why) => {
                Error::invalid(why).hint("see [reasoner] in golem.toml, and GOLEM_REASONER_KEY")
            }
        })?;
        let reply: Value = serde_json::from_slice(&reply).unwrap_or_default();
        let (text, [input, output]) = match self.config.provider {
            Provider::Anthropic => {
                let text = reply["content"]
                    .as_array()
                    .map(|blocks| blocks.iter().filter_map(|block| block["text"].as_str()).collect());
                (text, ["input_tokens", "output_tokens"])
            }
            Provider::OpenAi => {
                let message = reply["choices"][0].get("message");
                (
                    message.map(|message| message["content"].as_str().unwrap_or_default().to_owned()),
                    ["prompt_tokens", "completion_tokens"],
                )
            }
        };
        let text: String =
            text.ok_or_else(|| Error::invalid(format!("{subject} did not answer as that provider does")))?;
        let used = |name, texts: &[&str]| reply["usage"][name].as_u64().unwrap_or_else(|| tokens_in(texts));
        Ok(Reply {
            cost: self.cost(used(input, &[prompt.system, &prompt.user]), used(output, &[&text])),
            text,
        })
    }

    fn most_cost(&self, prompt: &Prompt) -> Usdc {
        self.cost(tokens_in(&[prompt.system, &prompt.user]), prompt.max_tokens.into())
    }
}

/// The JSON object in a reply. Models like to put a fence, or a sentence, around it.
pub fn object_in<T: serde::de::DeserializeOwned>(reply: &str) -> Option<T> {
    serde_json::from_str(reply.get(reply.find('{')?..=reply.rfind('}')?)?).ok()
}

/// Numbers and addresses, which a model's wording must not make up.
pub fn figures(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_alphanumeric())
        .filter(|word| word.contains(|c: char| c.is_ascii_digit()))
}
