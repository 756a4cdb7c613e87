//! Lethe's routes.

mod governing;
mod publishing;
mod reading;

use super::Lethe;
use crate::http::Routes;

pub fn routes(lethe: Lethe) -> Routes {
    Routes::new()
        .merge(reading::routes())
        .merge(publishing::routes())
        .merge(governing::routes())
        .with_state(lethe)
}
