//! Settings: those of the caller or the environment, over those of `golem.toml`, over the defaults.

use std::{borrow::Cow, path::PathBuf, sync::Arc};

use serde::{Deserialize, Serialize};
use shared_proto::{
    api::Namespace,
    ids::HexBytes,
    life::Phenotype,
    money::Usdc,
    pricing::Ttl,
    time::{Clock, SystemClock},
    x402::Token,
};

use super::{
    Delegation, Home, LetheSettings, LifeSettings, Model, ModelSettings, ReasonerConfig, VoiceSettings,
    files,
    model::SearchSection,
    reasoner::ReasonerSection,
    settings_text,
    values::{checked_url, folder, parsed, ttl, usdc, variable},
};
use crate::{
    error::{AtPath, Error, Result},
    events::{Events, Observer},
};

const DEFAULT_URL: &str = "http://127.0.0.1:8402";

/// Where a golem lives, and what overrides its `golem.toml`.
#[derive(Clone)]
#[non_exhaustive]
pub struct Settings {
    /// The golem's folder.
    pub home: PathBuf,
    /// The owner's folder: the key that a bare `init` makes, and the newest roster seen from each server.
    pub owner_dir: PathBuf,
    /// The Styx server.
    pub url: Option<String>,
    /// `false` keeps the golem off the network.
    pub enabled: Option<bool>,
    /// How long Styx keeps what a living golem uploads.
    pub ttl: Option<Ttl>,
    /// The only network to pay on. The default is the one that the server named at first contact.
    pub network: Option<Token>,
    /// Completes a pairing when the golem next needs its keys.
    pub envelope: Option<HexBytes>,
    pub model: ModelSettings,
    /// For the provider that `[reasoner]` names.
    pub reasoner_key: Option<String>,
    /// Where the voice posts.
    pub voice_webhook: Option<String>,
    /// A node of the chain that a Sleepwalker watches, and that the observatory reads.
    pub chain_url: Option<String>,
    pub clock: Arc<dyn Clock>,
    pub observer: Option<Observer>,
}

impl Settings {
    pub fn new(home: impl Into<PathBuf>, owner_dir: impl Into<PathBuf>) -> Self {
        Self {
            home: home.into(),
            owner_dir: owner_dir.into(),
            url: None,
            enabled: None,
            ttl: None,
            network: None,
            envelope: None,
            model: ModelSettings::default(),
            reasoner_key: None,
            voice_webhook: None,
            chain_url: None,
            clock: Arc::new(SystemClock),
            observer: None,
        }
    }

    /// Reads `GOLEM_HOME`, `STYX_OWNER_DIR`, `BARDO_STYX_URL`, `BARDO_STYX_ENABLED`, `BARDO_MEMORY_TTL`,
    /// `STYX_NETWORK`, `BARDO_STYX_SEK_ENCRYPTED`, `GOLEM_REASONER_KEY`, `GOLEM_VOICE_WEBHOOK`,
    /// `GOLEM_CHAIN_URL`, and
    /// those that [`ModelSettings`] names.
    pub fn from_env() -> Result<Self> {
        let enabled = match variable("BARDO_STYX_ENABLED").map(|value| value.to_ascii_lowercase()).as_deref()
        {
            None => None,
            Some("1" | "true" | "yes" | "on") => Some(true),
            Some("0" | "false" | "no" | "off") => Some(false),
            Some(other) => {
                return Err(Error::invalid(format!("BARDO_STYX_ENABLED is {other:?}; use true or false")));
            }
        };
        let config = folder("XDG_CONFIG_HOME", std::env::home_dir().map(|home| home.join(".config"))).ok();
        let home = folder("GOLEM_HOME", std::env::home_dir().map(|home| home.join(".golem")))?;
        let owner_dir = folder("STYX_OWNER_DIR", config.map(|config| config.join("styx")))?;
        Ok(Self {
            url: variable("BARDO_STYX_URL"),
            enabled,
            ttl: parsed("BARDO_MEMORY_TTL")?,
            network: parsed("STYX_NETWORK")?,
            envelope: parsed("BARDO_STYX_SEK_ENCRYPTED")?,
            model: ModelSettings::from_env(),
            reasoner_key: variable("GOLEM_REASONER_KEY"),
            voice_webhook: variable("GOLEM_VOICE_WEBHOOK"),
            chain_url: variable("GOLEM_CHAIN_URL"),
            ..Self::new(home, owner_dir)
        })
    }

    /// Where a bare `init` keeps the owner's key.
    pub(crate) fn default_owner_key(&self) -> PathBuf {
        self.owner_dir.join("owner.key")
    }
}

/// The most that a golem spends. Months and days are UTC's.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Budget {
    /// A tick, or a prediction, on the Reasoner.
    #[serde(deserialize_with = "usdc")]
    pub tick: Usdc,
    /// A day, on what nobody asked it for just then.
    #[serde(deserialize_with = "usdc")]
    pub daily: Usdc,
    /// A month, on the same.
    #[serde(deserialize_with = "usdc")]
    pub monthly: Usdc,
    /// A month, on backups.
    #[serde(deserialize_with = "usdc")]
    pub backups: Usdc,
    /// The credit that it buys, unasked, when there is too little to renew its newest backup. Zero buys none.
    #[serde(deserialize_with = "usdc")]
    pub top_up: Usdc,
}

impl Budget {
    /// What background work may use. The last fifth is left for warnings.
    pub(crate) fn less_reserve(self) -> Self {
        let most = |all: Usdc| Usdc::from_micros(all.micros() / 5 * 4);
        Self { daily: most(self.daily), monthly: most(self.monthly), ..self }
    }
}

impl Default for Budget {
    fn default() -> Self {
        Self {
            tick: Usdc::from_micros(10_000),
            daily: Usdc::from_micros(500_000),
            monthly: Usdc::from_micros(10_000_000),
            backups: Usdc::from_micros(5_000_000),
            top_up: Usdc::from_micros(100_000),
        }
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ConfigFile {
    phenotype: Phenotype,
    chain: ChainSection,
    styx: StyxSection,
    search: SearchSection,
    recall: RecallSettings,
    lethe: LetheSettings,
    reasoner: Option<ReasonerSection>,
    life: LifeSettings,
    voice: VoiceSettings,
    budget: Budget,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ChainSection {
    url: Option<String>,
}

/// How the golem uses Styx's searchable index. What is unset is the server's default.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RecallSettings {
    /// Whether it sends its entries there.
    pub searchable: bool,
    pub namespaces: Vec<Namespace>,
    pub max_tokens: Option<u32>,
    pub min_confidence: Option<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct StyxSection {
    url: Option<String>,
    enabled: Option<bool>,
    #[serde(deserialize_with = "ttl")]
    ttl: Option<Ttl>,
    renew: Option<bool>,
    network: Option<Token>,
}

/// The settings in force.
#[derive(Clone)]
pub struct Config {
    pub home: Home,
    pub owner_dir: PathBuf,
    /// With no slash at the end.
    pub url: String,
    /// The URL is `golem.toml`'s to change.
    pub url_is_from_file: bool,
    pub enabled: bool,
    pub ttl: Option<Ttl>,
    pub renew: bool,
    pub network: Option<Token>,
    pub budget: Budget,
    pub model: Model,
    pub recall: RecallSettings,
    pub lethe: LetheSettings,
    pub life: LifeSettings,
    pub phenotype: Phenotype,
    /// It may hold an API key, so it is never shown.
    pub chain_url: Option<String>,
    pub voice: VoiceSettings,
    pub reasoner: Option<ReasonerConfig>,
    pub reasoner_key: Option<String>,
    pub envelope: Option<HexBytes>,
    pub clock: Arc<dyn Clock>,
    pub events: Events,
    pub delegation: Option<Delegation>,
}

impl ConfigFile {
    fn read(home: &Home) -> Result<Self> {
        let path = home.config();
        let text = settings_text::read(&path)?;
        let mut file: Self = toml::from_str(&text).map_err(Error::invalid).at(&path)?;
        let checked =
            |url: String| checked_url(&url, "url under [lethe] in golem.toml", "https://lethe.example");
        file.lethe.url = file.lethe.url.map(checked).transpose()?;
        Ok(file)
    }
}

impl Config {
    /// Reads again what decides whether text leaves in the clear.
    pub fn reload_recall(&mut self) -> Result<()> {
        let ConfigFile { recall, lethe, reasoner, .. } = ConfigFile::read(&self.home)?;
        self.lethe = lethe;
        (self.recall, self.reasoner) =
            (recall, reasoner.map(|section| section.check(self.reasoner_key.clone())).transpose()?);
        Ok(())
    }

    /// With the server that `golem.toml` names now, so that a process which outlasts a move follows it.
    pub fn after_any_move(&self) -> Cow<'_, Self> {
        let styx =
            self.url_is_from_file.then(|| ConfigFile::read(&self.home).ok()).flatten().map(|file| file.styx);
        let named =
            styx.and_then(|styx| Some((checked_url(&styx.url?, "url", DEFAULT_URL).ok()?, styx.network)));
        match named.filter(|(url, _)| *url != self.url) {
            Some((url, network)) => Cow::Owned(Self { url, network, ..self.clone() }),
            None => Cow::Borrowed(self),
        }
    }

    pub fn load(settings: Settings) -> Result<Self> {
        let home = Home::new(&settings.home);
        let ConfigFile { phenotype, chain, styx, search, recall, lethe, reasoner, life, voice, budget } =
            ConfigFile::read(&home)?;
        let enabled = settings.enabled.or(styx.enabled).unwrap_or(true);
        let url_is_from_file = settings.url.is_none();
        let url = settings.url.or(styx.url).unwrap_or(DEFAULT_URL.into());
        Ok(Self {
            model: Model::choose(settings.model, search, &home, enabled)?,
            recall,
            lethe,
            reasoner: reasoner.map(|section| section.check(settings.reasoner_key.clone())).transpose()?,
            reasoner_key: settings.reasoner_key,
            home,
            life: life.check()?,
            phenotype,
            chain_url: settings.chain_url.or(chain.url),
            voice: voice.check(settings.voice_webhook)?,
            owner_dir: settings.owner_dir,
            url: checked_url(&url, "BARDO_STYX_URL, or url in golem.toml,", DEFAULT_URL)?,
            url_is_from_file,
            enabled,
            ttl: settings.ttl.or(styx.ttl),
            renew: styx.renew.unwrap_or(true),
            network: settings.network.or(styx.network),
            budget,
            envelope: settings.envelope,
            clock: settings.clock,
            events: Events(settings.observer),
            delegation: None,
        })
    }

    /// Writes a `golem.toml` that names the server, unless there is one.
    pub fn write_if_missing(&self) -> Result<()> {
        let (Budget { tick, daily, monthly, backups, top_up }, mortal) =
            (Budget::default(), self.life.mortal);
        let (url, searchable) = (toml::Value::from(self.url.as_str()), self.recall.searchable);
        let phenotype = match self.phenotype {
            Phenotype::Sleepwalker => {
                "phenotype = \"sleepwalker\" # what it watches is in STRATEGY.md\n\n[chain]\n# url = \"https://…\" # a node, over HTTP or WebSocket\n\n"
            }
            _ => "",
        };
        let text = format!(
            "{phenotype}[styx]\n\
             url = {url}\n\
             # enabled = true  # false keeps this golem off the network\n\
             # ttl = \"90d\"     # how long uploads are kept: 7d, 30d, 90d or 365d\n\
             # renew = true    # let Styx renew the newest backup from the owner's credit\n\
             # network = \"base\" # pay on this network alone; by default, the server's at first contact\n\
             \n\
             [search]\n\
             # model = \"default\" # or \"none\" for keywords alone, or a folder with an ONNX model\n\
             \n\
             [recall]\n\
             searchable = {searchable} # true sends what passes the strategy filter to Styx, in the clear\n\
             # namespaces = [\"golem:self\", \"clade:auto\"]\n\
             # max_tokens = 500     # of the context that `golem augment` gives\n\
             # min_confidence = 0.5 # of the entries in it\n\
             \n\
             [lethe] # the public commons\n\
             publish = false # true publishes, anonymised, the entries that are in one of its domains\n\
             ask = false     # true lets it pay to ask Lethe unprompted\n\
             # private = [\"Your Name\", \"0x…\"] # names and wallets that must never leave\n\
             \n\
             [life]\n\
             mortal = {mortal} # true lets its clocks end its life, under `golem run`\n\
             \n\
             [budget] # in USDC\n\
             # tick = {tick}     # a tick, on the Reasoner\n\
             # backups = {backups}  # a month, on backups\n\
             # daily = {daily}    # a day, on what it spends unasked, or at a model's word\n\
             # monthly = {monthly} # a month, on the same\n\
             # top_up = {top_up}   # credit to buy when too little is left to renew the newest backup\n"
        );
        files::write_new(&self.home.config(), text.as_bytes()).map(drop)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn load(toml: &str) -> Result<Config> {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("golem.toml"), toml).unwrap();
        Config::load(Settings::new(folder.path(), folder.path()))
    }

    #[test]
    fn amounts_are_exact_as_numbers_or_strings() {
        let config =
            load("\u{feff}[styx]\r\nttl = 30\r\n[budget]\r\ndaily = 4.02\r\nbackups = \"0.000001\"").unwrap();
        assert_eq!((config.budget.daily.micros(), config.budget.backups.micros()), (4_020_000, 1));
        assert_eq!((config.budget.monthly, config.ttl), (Budget::default().monthly, Some(Ttl::Month)));
    }

    #[test]
    fn a_misspelt_setting_is_named() {
        let error = load("[budget]\ndialy = 1").err().unwrap().to_string();
        assert!(error.contains("golem.toml") && error.contains("dialy"), "{error}");
    }
}
