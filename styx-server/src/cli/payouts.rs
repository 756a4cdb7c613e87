//! `admin pay-withdrawals`: signs waiting withdrawals on the machine that has the treasury's key.
//!
//! The key stays here. The server is trusted for the list, so the operator bounds the total.

use std::{io::Read, path::PathBuf, time::Duration};

use anyhow::{Context, Result, anyhow, bail, ensure};
use reqwest::{Client, Method};
use serde::{Serialize, de::DeserializeOwned};
use shared_proto::{
    api::{
        Payout, PayoutSignature, PayoutState, Problem, ServerInfo, Session, UnsignedPayout, UnsignedPayouts,
    },
    ids::Bytes32,
    keys::SecretKey,
    money::Usdc,
    printable,
    signed::{SignIn, Signable},
    x402::Token,
};
use tokio::time::{Instant, sleep};
use zeroize::Zeroizing;

use crate::backends::web;

const TIMEOUT: Duration = Duration::from_secs(30);
/// How long it watches for the transfers to be confirmed.
const PATIENCE: Duration = Duration::from_secs(60);
/// No server asks for a signature that lasts longer.
const MAX_SIGNATURE_LIFE: Duration = Duration::from_secs(3_600);
/// A key, with room for comments.
const MAX_KEY_FILE_BYTES: u64 = 64 << 10;

#[derive(clap::Args)]
pub struct Args {
    /// The server
    #[arg(long, env = "STYX_PUBLIC_URL", default_value = "http://127.0.0.1:8402")]
    url: String,
    /// A file with the treasury's private key, as hex [default: STYX_TREASURY_KEY]
    #[arg(long, value_name = "FILE")]
    treasury_key: Option<PathBuf>,
    /// Pay them, oldest first, as far as they fit in this; without it, only list them
    #[arg(long, value_name = "USDC")]
    max_total: Option<Usdc>,
}

/// A key is ASCII, so dropping all else reads UTF-16 and byte order marks too.
fn read_key(path: Option<PathBuf>) -> Result<SecretKey> {
    let Some(path) = path else {
        let key = std::env::var("STYX_TREASURY_KEY").map(Zeroizing::new);
        return key.ok().context("give --treasury-key FILE")?.parse().context("STYX_TREASURY_KEY");
    };
    ensure!(
        path.to_string_lossy().parse::<SecretKey>().is_err(),
        "give a file that holds the key, not the key itself"
    );
    let read = || {
        let mut bytes = Zeroizing::new(Vec::new());
        std::fs::File::open(&path)?.take(MAX_KEY_FILE_BYTES).read_to_end(&mut bytes)?;
        bytes.retain(|byte| (1..128).contains(byte));
        let lines = std::str::from_utf8(&bytes)?
            .split(['\r', '\n'])
            .filter(|line| !line.trim_start().starts_with('#'));
        anyhow::Ok(Zeroizing::new(lines.collect::<String>()).trim().trim_matches(['"', '\'']).parse()?)
    };
    read().with_context(|| path.display().to_string())
}

struct Server {
    client: Client,
    url: String,
    token: Option<String>,
}

impl Server {
    async fn call<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: Option<&impl Serialize>,
    ) -> Result<T> {
        let mut request = self.client.request(method, format!("{}/v1/styx{path}", self.url));
        if let Some(token) = &self.token {
            request = request.bearer_auth(token);
        }
        if let Some(body) = body {
            request = request.json(body);
        }
        let failed = |error| anyhow!("could not reach Styx at {}: {}", self.url, web::describe(&error));
        let response = request.send().await.map_err(failed)?;
        let (status, body) = (response.status(), response.bytes().await.map_err(failed)?);
        if let Some(problem) = serde_json::from_slice::<Problem>(&body).ok().filter(|_| !status.is_success())
        {
            bail!("Styx says {:.1000}", problem.detail);
        }
        serde_json::from_slice(&body)
            .with_context(|| format!("the reply from {} ({status}) is not one of Styx's", self.url))
    }

    async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T> {
        self.call(Method::GET, path, None::<&()>).await
    }
}

/// `false` if one that it signed is not paid yet, or one was left for being over the total.
pub async fn run(Args { url, treasury_key, max_total }: Args) -> Result<bool> {
    let (key, url) = (read_key(treasury_key)?, url.trim().trim_end_matches('/').to_owned());
    let mut server = Server { client: web::client(&url, TIMEOUT)?, url, token: None };
    let info: ServerInfo = server.get("/info").await?;
    let token: Token = info.network.as_deref().context("this server is free: it has no treasury")?.parse()?;
    ensure!(
        info.pay_to == Some(key.address()),
        "this is the key of {}, which is not the server's treasury",
        key.address()
    );
    let sign_in = SignIn {
        owner: Some(key.address().into()),
        audience: server.url.clone(),
        nonce: Bytes32::random(),
        expiry: info.time + TIMEOUT,
    };
    server.token =
        Some(server.call::<Session>(Method::POST, "/sessions", Some(&sign_in.sign(&key))).await?.token);

    let waiting = server.get::<UnsignedPayouts>("/admin/withdrawals").await?.items;
    for UnsignedPayout { id, request, requested_at, authorization } in &waiting {
        let is_as_asked = (request.message.digest(), request.message.to, request.message.amount)
            == (*id, authorization.to, authorization.value);
        ensure!(
            is_as_asked && authorization.valid_before.0 <= (info.time + MAX_SIGNATURE_LIFE).seconds(),
            "the transfer for {id} is not what its owner asked for; nothing was signed"
        );
        println!(
            "{} USDC to {}, for the owner {}, since {requested_at}",
            authorization.value,
            authorization.to.checksummed(),
            request.message.owner
        );
    }
    let total =
        waiting.iter().fold(Usdc::ZERO, |total, payout| total.saturating_add(payout.authorization.value));
    match max_total {
        _ if waiting.is_empty() => println!("No withdrawal waits."),
        None => println!("That is {total} USDC on {token}. To pay it, add --max-total {total}"),
        Some(budget) => return pay(&server, &key, &token, &waiting, budget).await,
    }
    Ok(true)
}

async fn pay(
    server: &Server,
    key: &SecretKey,
    token: &Token,
    waiting: &[UnsignedPayout],
    mut budget: Usdc,
) -> Result<bool> {
    let mut signed = Vec::new();
    for UnsignedPayout { id, authorization, .. } in waiting {
        if authorization.value > budget {
            println!("{id} is left, for being over --max-total.");
            continue;
        }
        budget = budget.saturating_sub(authorization.value);
        let body = PayoutSignature {
            valid_before: authorization.valid_before,
            signature: key.sign_digest(authorization.digest(token)),
        };
        match server
            .call::<Payout>(Method::PUT, &format!("/admin/withdrawals/{id}/signature"), Some(&body))
            .await
        {
            Ok(_) => signed.push(id),
            Err(error) => println!("{id} is left: {}.", printable(&error.to_string())),
        }
    }
    let (deadline, mut paid) = (Instant::now() + PATIENCE, 0);
    for id in signed {
        let payout = loop {
            let payout: Payout = server.get(&format!("/admin/withdrawals/{id}")).await?;
            if !payout.state.is_open() || payout.problem.is_some() || Instant::now() > deadline {
                break payout;
            }
            sleep(Duration::from_millis(250)).await;
        };
        paid += usize::from(payout.state == PayoutState::Paid);
        let outcome = match (payout.transaction, payout.problem) {
            (Some(transaction), _) => format!("paid in {transaction}"),
            (None, Some(problem)) => format!("signed, and the server goes on trying; {problem}"),
            (None, None) => format!("signed, and now {}", payout.state),
        };
        println!("{} USDC to {}: {}.", payout.amount, payout.to.checksummed(), printable(&outcome));
    }
    Ok(paid == waiting.len())
}
