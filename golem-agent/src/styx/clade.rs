//! Reading the clade's log into the Grimoire, and making up for what the log no longer has.

use base64::{Engine, prelude::BASE64_STANDARD};
use serde::Serialize;
use shared_proto::{
    api::{Code, LogBatch, LogPage, LogParams},
    ids::GolemId,
    limits::MAX_PAGE,
    roster,
    sealed::ObjectType,
};

use super::{Member, Vault, http::Request, is_entrys_fault};
use crate::{
    error::{Error, ErrorKind, Result},
    grimoire::{Grimoire, LogPlace, Shared, note_shared},
};

/// What came from the clade.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Heard {
    /// Records that were news here: entries, edits, validations and deletions.
    pub received: u64,
    /// It had missed part of the log, and read its siblings' backups instead.
    pub caught_up: bool,
}

impl std::ops::AddAssign for Heard {
    fn add_assign(&mut self, more: Self) {
        self.received += more.received;
        self.caught_up |= more.caught_up;
    }
}

pub struct Listener<'a> {
    pub member: Member<'a>,
    pub grimoire: &'a Grimoire,
}

impl Listener<'_> {
    /// Returns when the log may have something new, or after `seconds`.
    pub fn wait(&self, vault: &Vault, seconds: u32) -> Result<()> {
        match page(
            vault,
            LogParams { cursor: self.grimoire.log_place()?.cursor, limit: Some(1), wait: Some(seconds) },
        ) {
            Err(error) if !error.is(Code::StaleCursor) => Err(error),
            _ => Ok(()),
        }
    }

    /// Reads the log to its end. What it has added to `heard` stays, even if it fails.
    pub fn pull(&self, vault: &mut Vault, heard: &mut Heard) -> Result<()> {
        let (_turn, mut started_over) = (self.member.config.home.turn("reading")?, false);
        loop {
            let mut place = self.grimoire.log_place()?;
            let page = match page(
                vault,
                LogParams { cursor: place.cursor.clone(), limit: Some(MAX_PAGE), wait: None },
            ) {
                Err(error) if error.is(Code::StaleCursor) && !started_over => {
                    self.member.config.events.notice("Styx was restored, or is another server. The clade's log is read again, and sent what it lacks.");
                    self.grimoire.start_log_over()?;
                    started_over = true;
                    continue;
                }
                page => page?,
            };
            let is_stuck = place.cursor.as_ref() == Some(&page.cursor);
            place.behind |= page.gap;
            for batch in &page.items {
                heard.received += self.take(vault, batch, &mut place)?;
            }
            place.cursor = Some(page.cursor);
            self.grimoire.set_log_place(&place)?;
            if page.more && !is_stuck {
                continue;
            }
            if place.behind {
                *vault = self.member.connect()?;
                for sibling in vault.roster.active() {
                    heard.received += self.read_backup(vault, sibling)?;
                }
                heard.caught_up = true;
                self.grimoire.set_log_place(&LogPlace { behind: false, ..place })?;
            }
            return Ok(());
        }
    }

    fn take(
        &self,
        vault: &mut Vault,
        LogBatch { entry, sealed, cursor }: &LogBatch,
        place: &mut LogPlace,
    ) -> Result<u64> {
        if entry.epoch > vault.keys.epoch() || vault.roster.member(entry.golem).is_none() {
            *vault = self.member.connect()?;
        }
        let mut after = LogPlace { cursor: Some(cursor.clone()), ..place.clone() };
        let last = after.heard.entry(entry.golem).or_default();
        after.behind |= entry.sequence > last.saturating_add(1);
        *last = entry.sequence;
        let taken = match sealed {
            _ if entry.object_type != ObjectType::CladeBatch => {
                Err(Error::damaged("it is not a clade batch"))
            }
            Some(text) => BASE64_STANDARD.decode(text).map_err(Error::damaged).and_then(|bytes| {
                self.grimoire.take_batch(vault.unseal(entry, bytes.as_slice())?, entry.golem, &after)
            }),
            None => vault
                .open(entry, self.member.config.home.root(), "Reading the clade's log")
                .and_then(|records| self.grimoire.take_batch(records, entry.golem, &after)),
        };
        match taken {
            Ok(news) => {
                *place = after;
                Ok(news)
            }
            // One bad batch must not stop the log for good.
            Err(error) if is_entrys_fault(&error) => {
                self.grimoire.check_file()?;
                self.member
                    .config
                    .events
                    .notice(format!("Skipping batch {} of the clade's log: {error}.", entry.id));
                *place = LogPlace { behind: true, ..after };
                Ok(0)
            }
            Err(error) => Err(error.about(format!("batch {} of the clade's log", entry.id))),
        }
    }

    /// A golem backs up whenever it syncs, so its backup has all that it has sent or received.
    fn read_backup(&self, vault: &Vault, sibling: &roster::Member) -> Result<u64> {
        let (author, config) = (sibling.golem, self.member.config);
        if author == GolemId::from(self.member.key.address()) {
            return Ok(0);
        }
        let notice = |what: &dyn std::fmt::Display| {
            config.events.notice(format!("In {}'s backup: {what}.", sibling.name))
        };
        let listed = vault.list(Some(author), None, usize::MAX)?;
        for bundle in listed.iter().filter(|entry| entry.object_type == ObjectType::Bundle && !entry.expired)
        {
            let mut shared = Shared::new();
            vault.follow_deltas(bundle.id, &listed, config.home.root(), |records| {
                note_shared(records, author, &mut shared)
            })?;
            let records = vault.open(bundle, config.home.root(), "Catching up");
            let mut news = match records
                .and_then(|records| self.grimoire.take_from_backup(records, author, &mut shared))
            {
                Err(error) if is_entrys_fault(&error) || error.kind() == ErrorKind::Unsupported => {
                    notice(&error.about(format!("bundle {}", bundle.id)));
                    continue;
                }
                news => news?,
            };
            let followed = vault.follow_deltas(bundle.id, &listed, config.home.root(), |records| {
                self.grimoire.take_from_backup(records, author, &mut shared).map(|more| news += more)
            })?;
            for gap in &followed.gaps {
                notice(gap);
            }
            return Ok(news);
        }
        Ok(0)
    }
}

fn page(vault: &Vault, params: LogParams) -> Result<LogPage> {
    vault.session.call(&Request::get("/clade/log").query(&params))
}
