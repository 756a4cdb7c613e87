//! The options that several commands take, and the readers of their values.

use std::{
    io::{IsTerminal, stderr, stdin},
    path::{Path, PathBuf},
    time::Duration,
};

use shared_proto::{keys::SecretKey, money::Usdc, pricing::Ttl};

use crate::{BackupOptions, Credential, Error, Result, Settings};

/// In seconds: the shortest and the longest time between ticks.
const INTERVALS: std::ops::RangeInclusive<f64> = 0.0..=86_400.0;

#[derive(clap::Args)]
pub struct SpendArgs {
    /// Refuse, before spending, if it would cost more [default: 1, and no cap on play money]
    #[arg(long, value_name = "USDC")]
    pub max_spend: Option<Usdc>,
}

#[derive(clap::Args)]
pub struct UploadArgs {
    /// How long Styx keeps it: 7d, 30d, 90d or 365d [default: 90d, 365d at death, for good on a free server]
    #[arg(long)]
    ttl: Option<Ttl>,
    #[command(flatten)]
    spend: SpendArgs,
}

impl From<UploadArgs> for BackupOptions {
    fn from(args: UploadArgs) -> Self {
        Self { ttl: args.ttl, max_spend: args.spend.max_spend }
    }
}

#[derive(clap::Args)]
pub struct ReasonerCap {
    /// The most that the Reasoner may cost; rules do the rest [default: what the budgets allow]
    #[arg(long, value_name = "USDC")]
    pub max_spend: Option<Usdc>,
}

#[derive(clap::Args)]
pub struct CredentialArgs {
    /// A file with the owner's private key, as hex
    #[arg(long, value_name = "FILE", global = true)]
    owner_key: Option<PathBuf>,

    /// A file with the recovery code, in place of the key; - asks for it, or reads standard input
    #[arg(long, value_name = "FILE", global = true, conflicts_with = "owner_key")]
    recovery_code: Option<PathBuf>,
}

impl CredentialArgs {
    pub fn or_found(self, settings: &Settings) -> Result<Credential> {
        self.given()?.map_or_else(|| Credential::find(settings), Ok)
    }

    pub fn given(self) -> Result<Option<Credential>> {
        [&self.owner_key, &self.recovery_code]
            .into_iter()
            .flatten()
            .try_for_each(|path| check_is_path(path))?;
        match self.recovery_code {
            Some(path) if path.as_os_str() == "-" && stdin().is_terminal() && stderr().is_terminal() => {
                let terminal = console::Term::stderr();
                terminal.write_str("Recovery code (it is not shown): ")?;
                Ok(Some(Credential::RecoveryCode(terminal.read_secure_line()?.into())))
            }
            Some(path) => Credential::recovery_file(or_stdin(&path)).map(Some),
            None => Ok(self.owner_key.map(Credential::KeyFile)),
        }
    }
}

/// Taken for a path, a secret would be printed in an error, or become the name of a new key file.
pub fn check_is_path(path: &Path) -> Result<()> {
    let text = path.to_string_lossy().to_lowercase();
    if !path.exists() && (text.parse::<SecretKey>().is_ok() || (text.starts_with("styx1") && text.len() > 50))
    {
        let why = "give a file that holds the key or the code, not the secret itself, which other users can see here";
        return Err(Error::invalid(why).hint("`--recovery-code -` reads it from standard input"));
    }
    Ok(())
}

/// Text may begin with a hyphen, but a lone `--word` is a mistyped option unless it comes after `--`.
pub fn not_an_option(text: &str) -> std::result::Result<String, &'static str> {
    if text.starts_with("--") && !text.contains(' ') && !std::env::args_os().any(|arg| arg == "--") {
        return Err("there is no such option; if this is the text, put `--` before it");
    }
    Ok(text.into())
}

pub fn or_stdin(path: &Path) -> &Path {
    if path == Path::new("-") { Path::new("/dev/stdin") } else { path }
}

pub fn seconds(text: &str) -> std::result::Result<Duration, String> {
    let seconds = text.parse().ok().filter(|seconds| INTERVALS.contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or_else(|| format!("use a number of seconds up to {}", INTERVALS.end()))
}
