//! Cutting a long text into chunks that each get a vector.

/// In tokens: the size of each chunk after the first. One vector for much more would drown a single fact.
const LATER_CHUNK: usize = 80;
/// A text with no break for this many bytes is cut before it is counted, so that counting stays linear.
const MAX_PIECE_BYTES: usize = 2_048;

/// The first chunk takes up to `window` tokens, so that it stands for the text as a whole. Chunks end where
/// sentences do, if they can. There is always one.
pub fn split<'a>(text: &'a str, window: usize, count: &dyn Fn(&str) -> usize) -> Vec<&'a str> {
    // A token is at least a byte.
    if text.len() <= window {
        return vec![text];
    }
    let later = LATER_CHUNK.min(window);
    let (mut chunks, mut start, mut end, mut tokens) = (Vec::new(), 0, 0, 0);
    let mut pieces = Vec::new();
    sentences(text).for_each(|sentence| halve(sentence, later, count, &mut pieces));
    for (bytes, size) in pieces {
        if tokens > 0 && tokens + size > if chunks.is_empty() { window } else { later } {
            chunks.push(&text[start..end]);
            (start, tokens) = (end, 0);
        }
        (end, tokens) = (end + bytes, tokens + size);
    }
    chunks.push(&text[start..]);
    chunks
}

fn sentences(text: &str) -> impl Iterator<Item = &str> {
    let mut previous = ' ';
    text.split_inclusive(move |c: char| {
        let after_stop = matches!(std::mem::replace(&mut previous, c), '.' | '!' | '?');
        matches!(c, '\n' | '。' | '！' | '？') || (after_stop && c.is_whitespace())
    })
}

/// Adds the bytes and the tokens of each piece of `text`, none of which has over `limit` tokens.
fn halve(text: &str, limit: usize, count: &dyn Fn(&str) -> usize, pieces: &mut Vec<(usize, usize)>) {
    let middle = text.floor_char_boundary(text.len() / 2);
    if text.len() <= MAX_PIECE_BYTES {
        let tokens = count(text);
        if tokens <= limit || middle == 0 {
            return pieces.push((text.len(), tokens));
        }
    }
    let cut = text[..middle].rfind(' ').filter(|space| *space > middle / 2).unwrap_or(middle);
    halve(&text[..cut], limit, count, pieces);
    halve(&text[cut..], limit, count, pieces);
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(text: &str) -> usize {
        text.split_whitespace().count()
    }

    #[test]
    fn a_text_that_fits_is_one_chunk() {
        let text = "Gas is 0.05 today. ".repeat(50);
        assert_eq!((split(&text, 200, &words), split("", 200, &words)), (vec![&*text], vec![""]));
    }

    #[test]
    fn chunks_end_with_sentences_and_lose_nothing() {
        let text = "Gas is 0.05 today. ".repeat(95);
        let chunks = split(&text, 202, &words);
        assert_eq!(chunks.iter().map(|chunk| words(chunk)).collect::<Vec<_>>(), [200, 80, 80, 20]);
        assert_eq!(chunks.concat(), text);
    }

    #[test]
    fn a_text_with_no_breaks_is_cut_anyway() {
        let (text, characters) = ("费".repeat(5_000), |text: &str| text.chars().count());
        let chunks = split(&text, 100, &characters);
        assert!(chunks.iter().all(|chunk| characters(chunk) <= 100) && chunks.concat() == text);
    }
}
