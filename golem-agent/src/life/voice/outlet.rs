//! Where the voice's words go: to its one webhook, in Discord's format, or else into a draft.

use std::path::PathBuf;

use serde_json::json;
use shared_proto::ids::EntryId;
use shared_search::web;

use crate::{
    error::{AtPath, Result},
    home::files,
    life::Body,
};

/// Discord's limit on a message, in UTF-16 units.
const MAX_MESSAGE_UNITS: usize = 2_000;
/// Discord's flag for a message whose links get no preview.
const SUPPRESS_EMBEDS: u32 = 4;
const MAX_DRAFTS: usize = 100;

/// So that an episode's text stays text.
fn escaped(text: &str) -> String {
    let (mut escaped, mut units) = (String::new(), 0);
    for c in text.chars() {
        let is_markup = "\\*_~`|>#[]<@".contains(c);
        units += c.len_utf16() + usize::from(is_markup);
        if units > MAX_MESSAGE_UNITS {
            break;
        }
        escaped.extend(is_markup.then_some('\\').into_iter().chain([c]));
    }
    escaped
}

impl Body<'_> {
    /// Gives whether it was posted.
    pub(super) fn post(self, text: &str) -> bool {
        let voice = &self.config.voice;
        let Some(url) = voice.webhook.as_ref().filter(|url| self.config.enabled || web::is_loopback(url))
        else {
            return false;
        };
        let mut message = json!({
            "content": escaped(text),
            "username": voice.name.as_deref().unwrap_or(self.name.as_str()),
            "allowed_mentions": { "parse": [] },
            "flags": SUPPRESS_EMBEDS,
        });
        if let Some(avatar) = &voice.avatar {
            message["avatar_url"] = json!(avatar);
        }
        // The last part of its path is what makes the URL a secret.
        let token = url.split(['/', '?']).rfind(|part| part.len() >= 8).unwrap_or(url);
        let posted = web::post_json(
            &web::agent(url, web::QUICK_TIMEOUT),
            url,
            &[],
            &message,
            Some(token),
            web::QUICK_TIMEOUT,
        );
        let failed = |error: &shared_search::embed::ModelError| {
            self.config.events.notice(format!(
                "The voice's webhook {}, so it wrote a draft.",
                error.to_string().replace(url, "…")
            ));
        };
        posted.inspect_err(failed).is_ok()
    }

    /// Only the newest are kept.
    pub(super) fn draft(self, text: &str) -> Result<PathBuf> {
        let folder = self.config.home.drafts();
        let path = folder.join(format!("{}.txt", EntryId::new(self.config.clock.now())));
        files::write(&path, format!("{}\n", shared_proto::printable(text)).as_bytes())?;
        let is_draft =
            |it: &PathBuf| it.file_stem().and_then(|stem| stem.to_str()?.parse::<EntryId>().ok()).is_some();
        let mut older: Vec<_> =
            std::fs::read_dir(&folder).at(&folder)?.flatten().map(|file| file.path()).collect();
        older.retain(|other| is_draft(other) && *other != path);
        older.sort();
        older.iter().rev().skip(MAX_DRAFTS - 1).try_for_each(|old| std::fs::remove_file(old).at(old))?;
        Ok(path)
    }
}
