//! What every route shares: errors, extractors and the handling of request bodies.

mod body;
mod error;
mod extract;
mod listen;
mod page;

pub use body::{body_error, expects_continue, manage_body};
pub use error::{ApiError, ApiResult};
pub use extract::{Json, LargeJson, OptionalJson, Path, Query, read_json};
pub use listen::listen;
pub use page::{Pager, malformed_cursor, page_size};

/// Routes with their part of the OpenAPI document. Add one with `routes!`, which does both.
pub type Routes<S = ()> = utoipa_axum::router::OpenApiRouter<S>;
