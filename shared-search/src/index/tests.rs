use super::*;

fn id(number: u8) -> EntryId {
    EntryId([number; 16])
}

fn index(texts: &[&str]) -> Index {
    let mut index = Index::in_memory().unwrap();
    let mut update = index.update().unwrap();
    (0..).zip(texts).for_each(|(number, text)| update.put(id(number), &[text]).unwrap());
    update.commit().unwrap();
    index
}

fn found(index: &mut Index, query: &str, meaning: Option<(&str, &[f32])>) -> Vec<u8> {
    let candidates = index.search(query, meaning).unwrap();
    candidates.map(|candidate| index.id(candidate.doc).unwrap().unwrap().0[0]).collect()
}

fn embed(index: &mut Index, model: &str, vectors: &[&[&[f32]]]) -> Result<()> {
    let docs = index.unembedded(model, 100).unwrap().into_iter().map(|(doc, _)| doc);
    let batch: Vec<_> = docs
        .zip(vectors)
        .map(|(doc, chunks)| (doc, chunks.iter().map(|chunk| chunk.to_vec()).collect()))
        .collect();
    index.add_vectors(model, &batch)
}

#[test]
fn a_rare_term_outweighs_a_common_one() {
    let mut index = index(&["the pool is deep", "the pool is shallow", "the oracle is stale"]);
    assert_eq!(found(&mut index, "Which pool uses the oracle?", None), [2, 1, 0]);
}

#[test]
fn a_query_of_stop_words_still_searches() {
    assert_eq!(found(&mut index(&["ask Will about it", "gas is dear"]), "will", None), [0]);
}

#[test]
fn removed_documents_leave_no_trace_in_scores() {
    let mut changed = index(&["gas gas gas spike", "gas is cheap", "old text"]);
    embed(&mut changed, "m", &[&[&[1.0, 0.0]], &[&[0.6, 0.8]], &[&[1.0, 0.0]]]).unwrap();
    let meaning = Some(("m", &[1.0, 0.0][..]));
    assert_eq!(found(&mut changed, "x", meaning), [2, 0, 1]);
    let mut update = changed.update().unwrap();
    update.remove(id(0)).unwrap();
    update.put(id(1), &["gas is cheap"]).unwrap();
    update.put(id(2), &["pool drained"]).unwrap();
    update.commit().unwrap();

    assert_eq!(
        (found(&mut changed, "old spike", meaning), changed.count_unembedded("m").unwrap()),
        (vec![1], 1)
    );
    let parts = |index: &mut Index| index.search("gas", None).unwrap().next().unwrap().parts;
    assert_eq!(parts(&mut changed), parts(&mut index(&["gas is cheap", "pool drained"])));
}

#[test]
fn an_entry_is_as_close_as_its_closest_chunk() {
    let mut index = index(&["a", "b", "c"]);
    embed(&mut index, "m", &[&[&[0.6, 0.8]], &[&[0.0, 1.0], &[1.0, 0.0]], &[&[-1.0, 0.0]]]).unwrap();
    assert_eq!(found(&mut index, "x", Some(("m", &[1.0, 0.0]))), [1, 0]);
    let second = index.search("x", Some(("m", &[1.0, 0.0]))).unwrap().nth(1).unwrap();
    assert!((second.parts.meaning.unwrap() - 0.6).abs() < 0.01);
}

#[test]
fn each_model_has_vectors_of_its_own_size() {
    let mut index = index(&["a", "b"]);
    embed(&mut index, "small", &[&[&[1.0, 0.0]]]).unwrap();
    let refusal = embed(&mut index, "small", &[&[&[1.0, 0.0, 0.0]]]).unwrap_err().to_string();
    assert!(refusal.contains("of 3 dimensions") && refusal.contains("have 2"), "{refusal}");
    assert!(index.search("x", Some(("small", &[1.0]))).is_err());

    embed(&mut index, "large", &[&[&[0.0, 0.0, 1.0]], &[&[1.0, 0.0, 0.0]]]).unwrap();
    assert_eq!(found(&mut index, "x", Some(("large", &[1.0, 0.0, 0.0]))), [1]);
    assert_eq!(found(&mut index, "x", Some(("small", &[1.0, 0.0]))), [0]);
}

#[test]
fn a_term_with_many_blocks_keeps_each_document_through_changes() {
    let mut index = index(&["gas"; 150]);
    let mut update = index.update().unwrap();
    (150..=255).for_each(|number| update.put(id(number), &["gas"]).unwrap());
    (0..120).chain([200, 255]).for_each(|number| update.remove(id(number)).unwrap());
    update.put(id(0), &["gas"]).unwrap();
    update.commit().unwrap();
    let expected: Vec<_> = [0].into_iter().chain((120..255).rev().filter(|number| *number != 200)).collect();
    assert_eq!(found(&mut index, "gas", None), expected);
}

#[test]
fn vectors_are_carried_to_the_same_texts_and_the_gaps_are_filled_later() {
    let (mut old, mut new) = (index(&["a", "b", "c", "d"]), index(&["a", "changed", "c", "d"]));
    embed(&mut old, "m", &[&[&[0.6, 0.8]], &[&[0.0, 1.0]], &[&[0.8, 0.6]], &[&[9.0, 0.0]]]).unwrap();
    new.carry_in(|take| old.carry_out::<IndexError>(take)).unwrap();
    let meaning = Some(("m", &[1.0, 0.0][..]));
    assert_eq!((found(&mut new, "x", meaning), new.count_unembedded("m").unwrap()), (vec![2, 0], 2));

    embed(&mut new, "m", &[&[&[1.0, 0.0]], &[&[0.0, 1.0]]]).unwrap();
    assert_eq!((found(&mut new, "x", meaning), new.count_unembedded("m").unwrap()), (vec![1, 2, 0], 0));
}
