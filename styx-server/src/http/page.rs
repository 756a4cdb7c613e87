//! Paging by cursor.

use shared_proto::{api::Code, limits::MAX_PAGE};

use super::{ApiError, ApiResult};
use crate::backends::{db::Db, namespaces};

const DEFAULT_PAGE: u32 = 50;

pub fn page_size(limit: Option<u32>) -> ApiResult<u32> {
    let limit = Some(limit.unwrap_or(DEFAULT_PAGE)).filter(|limit| (1..=MAX_PAGE).contains(limit));
    limit.ok_or_else(|| ApiError::invalid(format!("limit must be from 1 to {MAX_PAGE}")))
}

pub fn malformed_cursor() -> ApiError {
    ApiError::invalid("the cursor is not one that this route gave")
}

/// One page of a list whose items each have a position.
pub struct Pager {
    limit: u32,
    incarnation: String,
    /// Of the last item of the page before.
    pub position: Option<u64>,
}

impl Pager {
    pub async fn new(db: &Db, limit: Option<u32>, cursor: Option<&str>) -> ApiResult<Self> {
        let limit = page_size(limit)?;
        let incarnation = namespaces::incarnation(db).await?;
        let position = cursor.map(|cursor| position_of(cursor, &incarnation)).transpose()?;
        Ok(Self { limit, incarnation, position })
    }

    /// How many items to read: one more than a page, to learn whether another follows.
    pub fn wanted(&self) -> u32 {
        self.limit + 1
    }

    /// The page's items, and the cursor of the next.
    pub fn finish<T>(&self, mut read: Vec<(u64, T)>) -> (Vec<T>, Option<String>) {
        let more = read.len() > self.limit as usize;
        read.truncate(self.limit as usize);
        let cursor =
            read.last().filter(|_| more).map(|(position, _)| format!("{}.{position}", self.incarnation));
        (read.into_iter().map(|(_, item)| item).collect(), cursor)
    }
}

fn position_of(cursor: &str, incarnation: &str) -> ApiResult<u64> {
    match cursor.split_once('.').map(|(from, position)| (from == incarnation, position.parse())) {
        Some((true, Ok(position))) => Ok(position),
        Some((false, Ok(_))) => Err(ApiError::new(
            Code::StaleCursor,
            "the cursor is from before a restore, or from another database; list from the start",
        )),
        _ => Err(malformed_cursor()),
    }
}
