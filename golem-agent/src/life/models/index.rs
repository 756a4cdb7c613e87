//! Finding the models that suit a situation. Their index is kept in a file, so that each is embedded once.

use shared_proto::{
    ids::{Bytes32, EntryId},
    recall::ScoreParts,
};
use shared_search::{
    embed::Embedder,
    index::{self, Index},
};

use super::{Library, MentalModel, ModelRecord, Scaffold, record::NUDGE};
use crate::{
    error::{ErrorKind, Result},
    events::{Events, Unit},
    grimoire::Grimoire,
    home::{Config, sqlite},
};

/// Models that are embedded between commits.
const EMBED_BATCH: u32 = 64;
/// The share of meaning in relevance. It is more than in recall, since a situation seldom has its model's words.
const MEANING: f32 = 0.9;

pub struct ModelIndex {
    index: Index,
    /// In memory it would be embedded again by each process, so there it goes by keyword.
    is_on_file: bool,
    events: Events,
}

fn follow(mut index: Index, library: &Library) -> Result<Index> {
    let mark = Bytes32::sha256(serde_json::to_vec(&library.all())?).to_string();
    if index.mark()?.as_ref() != Some(&mark) {
        let mut update = index.update()?;
        update
            .ids()?
            .into_iter()
            .filter(|id| !library.0.contains_key(id))
            .try_for_each(|id| update.remove(id))?;
        library.0.iter().try_for_each(|(id, model)| update.put(*id, &model.texts()))?;
        update.set_mark(&mark)?;
        update.commit()?;
    }
    Ok(index)
}

impl ModelIndex {
    pub fn open(config: &Config, library: &Library) -> Result<Self> {
        let (path, events) = (config.home.mental_model_index(), config.events.clone());
        let on_file = || follow(Index::new(sqlite::open(&path, index::MIGRATIONS)?)?, library);
        let opened = on_file().or_else(|error| match error.kind() {
            ErrorKind::Damaged | ErrorKind::Unsupported => sqlite::discard(&path).and_then(|()| on_file()),
            _ => Err(error),
        });
        match opened {
            Ok(index) => Ok(Self { index, is_on_file: true, events }),
            Err(error) => {
                events.notice(format!("Choosing mental models by keyword alone: {error}."));
                Ok(Self { index: follow(Index::in_memory()?, library)?, is_on_file: false, events })
            }
        }
    }

    fn embed(&mut self, library: &Library, embedder: &Embedder) -> Result<()> {
        let count = self.index.count_unembedded(embedder.name())?;
        if count == 0 {
            return Ok(());
        }
        let task = self.events.task("Embedding mental models", count, Unit::Records);
        while let due = self.index.unembedded(embedder.name(), EMBED_BATCH)?
            && !due.is_empty()
        {
            let views = |id: &EntryId| library.0.get(id).map(MentalModel::views).unwrap_or_default();
            let vectors = |(doc, id): &(_, _)| Ok((*doc, embedder.entries(&views(id))?.concat()));
            let batch = due.iter().map(vectors).collect::<Result<Vec<_>>>()?;
            self.index.add_vectors(embedder.name(), &batch)?;
            task.advance(batch.len() as u64);
        }
        Ok(())
    }

    pub fn best(
        &mut self,
        library: &Library,
        grimoire: &Grimoire,
        situation: &str,
        limit: usize,
    ) -> Result<Vec<Scaffold>> {
        let meaning = grimoire.with_embedder(|embedder| {
            let Some(embedder) = embedder.filter(|_| self.is_on_file) else { return Ok(None) };
            self.embed(library, embedder)?;
            Ok(embedder.query(situation)?.map(|unit| (embedder.name().to_owned(), unit)))
        })?;
        let candidates =
            self.index.search(situation, meaning.as_ref().map(|(name, unit)| (&name[..], &unit[..])))?;
        let (mut candidates, uses, mut best) =
            (candidates.collect::<Vec<_>>(), grimoire.model_uses()?, Vec::<Scaffold>::new());
        let most = |part: fn(&ScoreParts) -> f32| {
            candidates.iter().map(|it| part(&it.parts)).fold(f32::MIN_POSITIVE, f32::max)
        };
        let (keyword, cosine) = (most(|it| it.keyword), most(|it| it.meaning.unwrap_or_default()));
        let relevance = |parts: &ScoreParts| match parts.meaning {
            Some(meaning) => MEANING * meaning.max(0.0) / cosine + (1.0 - MEANING) * parts.keyword / keyword,
            None => parts.semantic,
        };
        candidates.sort_by(|a, b| relevance(&b.parts).total_cmp(&relevance(&a.parts)));
        for candidate in candidates {
            let relevance = relevance(&candidate.parts);
            if best.len() == limit && best.last().is_none_or(|last| relevance + NUDGE <= last.score) {
                break;
            }
            let Some(model) = self.index.id(candidate.doc)?.and_then(|id| library.0.get(&id)) else {
                continue;
            };
            let score = relevance + uses.get(&model.id).map_or(0.0, |tally| ModelRecord::of(tally).boost);
            let place = best.partition_point(|other| other.score >= score);
            best.insert(place, Scaffold { model: model.clone(), relevance, score });
            best.truncate(limit);
        }
        Ok(best)
    }
}
