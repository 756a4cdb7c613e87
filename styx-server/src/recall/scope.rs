//! The namespaces that a caller may read. Only this makes one, and a search asks for one.

use shared_proto::{
    api::{Code, Namespace},
    ids::{GolemId, OwnerId},
};

use crate::{
    http::{ApiError, ApiResult},
    identity::Caller,
};

/// Named in one request.
const MAX_NAMESPACES: usize = 64;

#[derive(Debug, Clone)]
pub struct Scope {
    owner: OwnerId,
    reader: Option<GolemId>,
    /// None is all of the owner's. `Namespace::Own` is never among them.
    namespaces: Vec<Namespace>,
}

impl Scope {
    pub fn of(caller: &Caller, asked: &[Namespace]) -> ApiResult<Self> {
        if asked.len() > MAX_NAMESPACES {
            return Err(ApiError::invalid(format!("a query takes at most {MAX_NAMESPACES} namespaces")));
        }
        let reader = caller.golem();
        let asked =
            if asked.is_empty() && reader.is_some() { &[Namespace::Own, Namespace::Clade] } else { asked };
        let resolve = |namespace: &Namespace| match (*namespace, reader) {
            (Namespace::Own, Some(golem)) => Ok(Namespace::Golem(golem)),
            (Namespace::Own, None) => {
                Err(ApiError::invalid("an owner has no golem:self; give golem:ADDRESS"))
            }
            (Namespace::Golem(other), Some(golem)) if other != golem => Err(ApiError::new(
                Code::Forbidden,
                "a golem reads its own namespace and its clade's, not another golem's",
            )),
            (namespace, _) => Ok(namespace),
        };
        let mut namespaces = asked.iter().map(resolve).collect::<ApiResult<Vec<_>>>()?;
        namespaces.sort_unstable();
        namespaces.dedup();
        Ok(Self { owner: caller.owner(), reader, namespaces })
    }

    pub fn owner(&self) -> OwnerId {
        self.owner
    }

    pub fn reader(&self) -> Option<GolemId> {
        self.reader
    }

    pub fn namespaces(&self) -> &[Namespace] {
        &self.namespaces
    }

    pub fn has(&self, namespace: Namespace) -> bool {
        self.namespaces.is_empty() || self.namespaces.contains(&namespace)
    }
}
