//! Reading the deltas that follow a bundle, and finding the gaps among them.

use std::{io::Read, path::Path};

use shared_proto::{
    api::{Code, VaultEntry},
    ids::ObjectId,
    sealed::ObjectType,
};

use super::Vault;
use crate::error::{Error, ErrorKind, Result};

/// Whether the fault lies in this one entry, so that another may do. An outage is no reason to settle for less.
pub fn is_entrys_fault(error: &Error) -> bool {
    error.kind() == ErrorKind::Damaged || error.is(Code::Expired) || error.is(Code::NotFound)
}

#[derive(Default)]
pub struct Followed {
    pub applied: u64,
    /// What is missing, for a person to read.
    pub gaps: Vec<String>,
}

impl Vault {
    /// Gives `apply` each delta that `listed`, which is newest first, has after `bundle`. Records merge in any order,
    /// so what comes after a gap is still of use.
    pub fn follow_deltas(
        &self,
        bundle: ObjectId,
        listed: &[VaultEntry],
        spool: &Path,
        mut apply: impl FnMut(&mut dyn Read) -> Result<()>,
    ) -> Result<Followed> {
        let (mut followed, mut known) = (Followed::default(), vec![bundle]);
        let later = listed.iter().rev().skip_while(|entry| entry.id != bundle);
        for delta in later.filter(|entry| entry.object_type == ObjectType::Delta) {
            let (id, time) = (delta.id, delta.created_at);
            let read = self.open(delta, spool, "Reading a delta").and_then(|mut records| {
                apply(&mut records)?;
                Ok(records.header().previous)
            });
            match read {
                Ok(previous) => {
                    followed.applied += 1;
                    if let Some(missing) = previous.filter(|previous| !known.contains(previous)) {
                        followed.gaps.push(format!("delta {id} of {time} builds on {missing}, which is missing; what that held is lost"));
                    }
                }
                Err(error) if is_entrys_fault(&error) => followed
                    .gaps
                    .push(format!("delta {id} of {time} cannot be used ({error}); what it held is lost")),
                Err(error) => return Err(error.about(format!("delta {id}"))),
            }
            known.push(id);
        }
        Ok(followed)
    }
}
