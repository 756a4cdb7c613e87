//! A card for each entry, in memory.

use std::{collections::HashMap, sync::Arc};

use shared_proto::ids::EntryId;

use super::Card;
use crate::grimoire::News;

#[derive(Default)]
pub struct Shelf {
    /// In no order that means anything.
    cards: Vec<Arc<Card>>,
    places: HashMap<EntryId, usize>,
}

impl Shelf {
    pub fn hear(&mut self, news: News) {
        match news {
            News::Replaced => *self = Self::default(),
            News::Entry(tallied) => {
                let card = Arc::new(Card::from(*tallied));
                let place = *self.places.entry(card.id).or_insert(self.cards.len());
                match self.cards.get_mut(place) {
                    Some(old) => *old = card,
                    None => self.cards.push(card),
                }
            }
            News::Forgotten(id) => {
                let Some(place) = self.places.remove(&id) else { return };
                self.cards.swap_remove(place);
                self.places.extend(self.cards.get(place).map(|moved| (moved.id, place)));
            }
        }
    }

    pub fn cards(&self) -> &[Arc<Card>] {
        &self.cards
    }

    pub fn get(&self, id: EntryId) -> Option<&Arc<Card>> {
        self.places.get(&id).map(|place| &self.cards[*place])
    }

    /// The entries that were drawn from this one, the newest first.
    pub fn drawn_from(&self, id: EntryId) -> Vec<EntryId> {
        let mut drawn: Vec<_> = self.cards.iter().filter(|card| card.sources.contains(&id)).collect();
        drawn.sort_by_key(|card| std::cmp::Reverse((card.at, card.id)));
        drawn.into_iter().map(|card| card.id).collect()
    }
}
