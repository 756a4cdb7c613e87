//! The marketplace's routes.

mod buying;
mod disputes;
mod selling;

use super::Market;
use crate::http::Routes;

/// An artifact.
#[derive(utoipa::ToSchema)]
#[schema(value_type = String, format = Binary)]
struct Artifact(#[expect(dead_code, reason = "only its schema is used")] Vec<u8>);

pub fn routes(market: Market) -> Routes {
    buying::routes().merge(selling::routes()).merge(disputes::routes()).with_state(market)
}
