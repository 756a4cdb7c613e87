//! A seller's figures.

use anyhow::Result;
use shared_proto::{
    api::{ListingSales, ListingTerms, SalesDay, SellerAnalytics},
    limits::MAX_PAGE,
    time::{Timestamp, days},
};

use super::{Market, bonds};
use crate::{
    backends::db::{Json, Row, sql},
    identity::Caller,
};

const DAYS: u64 = 90;

fn day(row: &Row) -> Result<SalesDay> {
    let day = (Timestamp::from_seconds(0) + days(row.get("day")?)).day();
    Ok(SalesDay { day, sales: row.get("sales")?, earnings: row.get("earnings")? })
}

fn listing(row: &Row) -> Result<ListingSales> {
    let Json::<ListingTerms>(terms) = row.get("terms")?;
    let title = terms.tier_name.map_or(terms.title.clone(), |tier| format!("{} ({tier})", terms.title));
    Ok(ListingSales {
        id: row.get("id")?,
        title,
        sales: row.get("sales")?,
        earnings: row.get("earnings")?,
        accesses: row.get("accesses")?,
    })
}

impl Market {
    pub(super) async fn analytics(&self, seller: &Caller) -> Result<SellerAnalytics> {
        let (db, owner) = (&self.db, seller.owner());
        let totals = sql("SELECT * FROM
             (SELECT CAST(COALESCE(SUM(CASE WHEN state = 'paid' THEN price - commission END), 0) AS BIGINT) AS earned,
                 CAST(COALESCE(SUM(CASE WHEN closed_at IS NULL THEN price - commission END), 0) AS BIGINT) AS in_escrow,
                 CAST(COALESCE(SUM(CASE WHEN state = 'paid' THEN commission END), 0) AS BIGINT) AS commission,
                 CAST(COALESCE(SUM(CASE WHEN state = 'refunded' THEN price END), 0) AS BIGINT) AS refunded,
                 COUNT(CASE WHEN state <> 'refunded' THEN 1 END) AS sales,
                 CAST(COALESCE(SUM(accesses), 0) AS BIGINT) AS accesses FROM purchases WHERE seller = $1) AS sums,
             (SELECT COUNT(*) AS buyers, COUNT(CASE WHEN bought > 1 THEN 1 END) AS returning_buyers FROM
                 (SELECT COUNT(*) AS bought FROM purchases WHERE seller = $1 AND own = 0 AND state <> 'refunded' GROUP BY buyer) AS b) AS buyers");
        let totals = totals.bind(owner).one(db).await?;
        let by_day = sql("SELECT created_at / 86400000 AS day, COUNT(*) AS sales, CAST(SUM(price - commission) AS BIGINT) AS earnings
             FROM purchases WHERE seller = $1 AND state <> 'refunded' AND created_at / 86400000 > $2 GROUP BY 1 ORDER BY 1");
        let by_day = by_day
            .bind(owner)
            .bind((self.clock.now().seconds() / 86_400).saturating_sub(DAYS))
            .all(db)
            .await?;
        let by_listing = sql("SELECT l.id, l.terms, s.sales, s.earnings, s.accesses FROM
             (SELECT listing, COUNT(*) AS sales, CAST(SUM(price - commission) AS BIGINT) AS earnings, CAST(SUM(accesses) AS BIGINT) AS accesses
                 FROM purchases WHERE seller = $1 AND state <> 'refunded' GROUP BY listing) AS s
             JOIN listings l ON l.id = s.listing ORDER BY s.earnings DESC, l.id LIMIT $2");
        let by_listing = by_listing.bind(owner).bind(MAX_PAGE).all(db).await?;
        self.reputations.try_refresh(owner).await;
        Ok(SellerAnalytics {
            earned: totals.get("earned")?,
            in_escrow: totals.get("in_escrow")?,
            commission: totals.get("commission")?,
            refunded: totals.get("refunded")?,
            sales: totals.get("sales")?,
            accesses: totals.get("accesses")?,
            buyers: totals.get("buyers")?,
            returning_buyers: totals.get("returning_buyers")?,
            bond: bonds::find(db, owner).await?,
            reputation: self.reputations.of(owner).await?,
            days: by_day.iter().map(day).collect::<Result<_>>()?,
            listings: by_listing.iter().map(listing).collect::<Result<_>>()?,
        })
    }
}
