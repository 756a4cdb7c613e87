//! Moving an account to a new root, and perhaps a new wallet.

use shared_proto::{
    api::{Account, Rekey},
    keys::{Root, SecretKey},
    signed::{Signable, Succession},
};

use super::{
    Authority,
    authority::envelopes,
    http::Request,
    roster_memory::{Seen, known_generation},
};
use crate::{
    error::{Error, ErrorKind, Result},
    home::Config,
};

impl Authority {
    /// Starts an epoch under the new root, which it gives. The older keys go along, wrapped under that root.
    pub fn rekey(self, config: &Config, new_wallet: Option<&SecretKey>) -> Result<Root> {
        let wallet = new_wallet.unwrap_or(self.wallet("rekey")?).clone();
        // A generation that was given up at another server may have leaked.
        let generation = known_generation(config, wallet.address())?
            .max(self.standing.seen.root_generation.saturating_add(1));
        self.rekey_to(&wallet, generation)
    }

    pub(super) fn rekey_to(self, wallet: &SecretKey, root_generation: u32) -> Result<Root> {
        let (old_wallet, old_keys) = (self.wallet("rekey")?, &self.vault.keys);
        let root = Root::of_key(wallet, root_generation);
        let keys = root.keyring_after(old_keys, old_keys.epoch() + 1);
        let roster = self.vault.roster.rekeying(keys.newest().fingerprint())?;
        let succession = Succession {
            owner: roster.owner,
            wallet: wallet.address(),
            root_signer: keys.root_signer(),
            root_generation,
        };
        let request = Rekey {
            consent: succession.clone().sign(old_wallet).signature,
            charter: succession.charter().sign(wallet),
            succession: succession.sign(&self.root().signer()),
            roster: roster.clone().sign(&root.signer()),
            heritage: old_keys.wrap(&root.signer().public_key())?,
            envelopes: envelopes(&roster, &keys)?,
        };
        let unsure = |error: Error| match error.kind() {
            ErrorKind::Unreachable => {
                error.hint("it may have gone through; `golem owner recovery-code`, with the new key, tells")
            }
            _ => error,
        };
        self.vault
            .session
            .call::<Account>(&Request::post("/account/rekey").json(&request))
            .map_err(unsure)?;
        // The rekey is done, and its caller must learn the new code whatever this disk does.
        let seen = Seen { wallet: Some(wallet.address()), root_generation, roster, ..self.standing.seen };
        if let Err(error) = self.memory.keep(&seen) {
            self.vault
                .session
                .http
                .events
                .notice(format!("The rekey could not be noted on this machine: {error}."));
        }
        Ok(root)
    }
}
