//! Getting a Grimoire back from the Vault, and checking that one could.

use std::io;

use serde::Serialize;
use shared_proto::{
    api::VaultEntry,
    ids::{GolemName, ObjectId},
    pricing::GRACE,
    sealed::ObjectType,
};

use super::{Golem, backup::PARTS};
use crate::{
    error::{Error, ErrorKind, Result},
    grimoire::{self, Arrival, Contents, Deltas, markdown},
    home::files,
    styx::{Vault, is_entrys_fault},
};

/// A Vault entry, and what is wrong with it.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Checked {
    #[serde(flatten)]
    pub entry: VaultEntry,
    pub problem: Option<String>,
}

/// What a restore or an inheritance brought in.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Restored {
    pub golem: GolemName,
    pub from: VaultEntry,
    pub entries: u64,
    /// How many deltas were applied after the bundle.
    pub deltas: u64,
    /// What is known to be missing from them.
    pub gaps: Vec<String>,
    /// This golem's, from now on.
    pub generation: u32,
    /// Better sources that could not be used.
    pub skipped: Vec<Checked>,
    /// Reasons to doubt that this was the newest.
    pub warnings: Vec<String>,
}

/// What [`Golem::verify`] found.
#[derive(Debug, Clone, Serialize)]
#[non_exhaustive]
pub struct Verification {
    pub golem: GolemName,
    /// Each entry that has not expired, newest first.
    pub checked: Vec<Checked>,
    /// Everything that is wrong, with an entry or otherwise. None means that a restore would work.
    pub problems: Vec<String>,
}

fn describe(entry: &VaultEntry, problem: &str) -> String {
    format!("{} {} of {}: {problem}", entry.object_type, entry.id, entry.created_at)
}

/// Each golem numbers its objects, so a server that shuffles them shows.
fn out_of_order(newest_first: &[VaultEntry]) -> Option<String> {
    let mut bundles = newest_first.iter().filter(|entry| entry.object_type == ObjectType::Bundle);
    let latest = bundles.next()?;
    let later = bundles.find(|entry| entry.sequence > latest.sequence)?;
    Some(format!("Styx lists bundle {} as the latest, but its golem sealed {} after it", latest.id, later.id))
}

impl Golem {
    /// Brings back the Grimoire of one of the owner's golems, unchanged, into this one's, which must be
    /// empty. It takes `bundle` alone, or else the newest that is sound and the deltas after it. If it fails,
    /// nothing has changed.
    pub fn restore(&self, golem: &GolemName, bundle: Option<ObjectId>) -> Result<Restored> {
        self.take_over(golem, bundle, Arrival::Restore)
    }

    pub(super) fn take_over(
        &self,
        name: &GolemName,
        only: Option<ObjectId>,
        arrival: Arrival,
    ) -> Result<Restored> {
        self.grimoire.check_empty()?;
        self.check_no_backup_waits()?;
        let vault = self.member().connect()?;
        let author = vault.golem(name)?;
        let parts = if arrival == Arrival::Inherit { &PARTS[..] } else { &PARTS[..1] };
        let (listed, home) = (vault.list(Some(author.golem), None, usize::MAX)?, self.config.home.root());
        let mut skipped = Vec::new();
        for (object_type, contents) in parts {
            let candidates: Vec<_> =
                listed.iter().filter(|entry| entry.object_type == *object_type).cloned().collect();
            let warnings = Vec::from_iter(out_of_order(&candidates));
            for entry in candidates.into_iter().filter(|entry| only.is_none_or(|id| id == entry.id)) {
                let (mut deltas, mut gaps) = (0, Vec::new());
                let later = |grimoire: &mut Deltas| {
                    if *object_type == ObjectType::Bundle && only.is_none() {
                        let followed = vault
                            .follow_deltas(entry.id, &listed, home, |records| grimoire.apply(records))?;
                        (deltas, gaps) = (followed.applied, followed.gaps);
                    }
                    Ok(())
                };
                let records = vault.open(&entry, home, "Restoring");
                match records.and_then(|records| {
                    self.grimoire.absorb(records, author.golem, *contents, arrival, later)
                }) {
                    Ok(entries) => {
                        if let Err(error) = self.write_playbook(*contents) {
                            self.config
                                .events
                                .notice(format!("`golem playbook` has the playbook, but {error}."));
                        }
                        let generation = self.grimoire.lineage()?.last().map_or(1, |this| this.generation);
                        return Ok(Restored {
                            golem: author.name.clone(),
                            from: entry,
                            entries,
                            deltas,
                            gaps,
                            generation,
                            skipped,
                            warnings,
                        });
                    }
                    Err(error) if is_entrys_fault(&error) => {
                        let problem = error.to_string();
                        self.config.events.notice(format!("Skipping {}.", describe(&entry, &problem)));
                        skipped.push(Checked { entry, problem: Some(problem) });
                    }
                    Err(error) => return Err(error.about(format!("{} {}", entry.object_type, entry.id))),
                }
            }
        }
        Err(nothing_usable(name, only, arrival, &skipped))
    }

    /// Puts the Grimoire's newest playbook in the home, unless the owner has put one there.
    fn write_playbook(&self, restored: Contents) -> Result<()> {
        let path = self.config.home.playbook();
        // With no findings behind them, the Curator would take its own lines out.
        let text =
            |text: String| if restored == Contents::Playbook { markdown::unmarked(&text) } else { text };
        if let Some(text) = self.grimoire.newest_playbook()?.map(|playbook| text(playbook.text))
            && !files::write_new(&path, text.as_bytes())?
            && std::fs::read(&path).is_ok_and(|kept| kept != text.as_bytes())
        {
            let path = path.display();
            self.config
                .events
                .notice(format!("{path} was kept. `golem playbook` has the one that was backed up."));
        }
        Ok(())
    }

    /// Downloads, decrypts and reads every entry of a golem, this one by default, and changes nothing.
    pub fn verify(&self, golem: Option<&GolemName>) -> Result<Verification> {
        let vault = self.member().connect()?;
        let author = golem.map_or_else(|| vault.member(self.id()), |name| vault.golem(name))?;
        let listed = vault.list(Some(author.golem), None, usize::MAX)?;
        let mut problems = Vec::from_iter(out_of_order(&listed));
        let mut checked = Vec::new();
        for entry in listed.iter().filter(|entry| !entry.expired).cloned() {
            let problem = match self.read_through(&vault, &entry) {
                Ok(()) => None,
                Err(error) if is_entrys_fault(&error) || error.kind() == ErrorKind::Unsupported => {
                    Some(error.to_string())
                }
                Err(error) => return Err(error),
            };
            problems.extend(problem.as_ref().map(|problem| describe(&entry, problem)));
            checked.push(Checked { entry, problem });
        }
        match listed.iter().find(|entry| entry.object_type == ObjectType::Bundle) {
            None => problems.push(format!("{} has no bundle in the Vault", author.name)),
            Some(newest) if newest.expired => {
                problems
                    .push(describe(newest, "the newest bundle has expired; `golem vault extend` revives it"));
            }
            Some(newest) => {
                // Those that cannot be read are named above.
                let followed =
                    vault.follow_deltas(newest.id, &listed, self.config.home.root(), |_| Ok(()))?;
                let is_new = |gap: &String| {
                    !checked.iter().any(|Checked { entry, problem }| {
                        problem.is_some() && gap.contains(&entry.id.to_string())
                    })
                };
                problems.extend(followed.gaps.into_iter().filter(is_new));
            }
        }
        if author.golem == self.id() {
            let mut acknowledged: Vec<_> = [self.state.stream(ObjectType::Bundle)?, self.state.backup_tip()?]
                .into_iter()
                .filter_map(|stream| stream.entry)
                .collect();
            acknowledged.dedup();
            for lost in
                acknowledged.into_iter().filter(|known| !listed.iter().any(|entry| entry.id == known.id))
            {
                problems.push(describe(&lost, "Styx acknowledged it, and no longer lists it"));
            }
            if let Err(error) = self.grimoire.check_file() {
                problems.push(format!("{}: {error}", self.config.home.grimoire().display()));
            }
        }
        Ok(Verification { golem: author.name.clone(), checked, problems })
    }

    fn read_through(&self, vault: &Vault, entry: &VaultEntry) -> Result<()> {
        let mut content = vault.open(entry, self.config.home.root(), "Checking")?;
        if !matches!(entry.object_type, ObjectType::File | ObjectType::CladeBatch) {
            return grimoire::check(content, entry.golem);
        }
        Ok(io::copy(&mut content, &mut io::sink()).map(drop)?)
    }
}

fn nothing_usable(name: &GolemName, only: Option<ObjectId>, arrival: Arrival, skipped: &[Checked]) -> Error {
    let what = match (only, arrival) {
        (Some(id), _) => format!("bundle {id}"),
        (None, Arrival::Restore) => "bundle".into(),
        (None, Arrival::Inherit) => "bundle, testament or playbook".into(),
    };
    let Some(Checked { entry, problem }) = skipped.first() else {
        return Error::new(ErrorKind::NotFound, format!("{name} has no {what} in the Vault"));
    };
    let why = format!("{name} has no usable {what}, and nothing was changed");
    match skipped.iter().find_map(|skipped| {
        Some(skipped.entry.id).zip(skipped.entry.expires_at.filter(|_| skipped.entry.expired))
    }) {
        Some((id, expiry)) => Error::new(ErrorKind::NotFound, why)
            .hint(format!("run `golem vault extend {id}` before {}", expiry + GRACE)),
        None => Error::damaged(why).hint(describe(entry, problem.as_deref().unwrap_or_default())),
    }
}
