//! Spoils a sound input: its bytes, or one of its values, so that the rest still parses.

use shared_proto::ids::Bytes32;

use crate::support::Dice;

const VALUES: &str = r#"null true 0 -1 0.5 1e308 -1e308 1e999 4294967296 9223372036854775807 18446744073709551616 "" "0" "-1" "0x" "é"
    "\u0000" "\ud800" "9999-12-31T23:59:59Z" "0000-01-01" "18446744073709551615" "0xffffffffffffffff"
    "ffffffffffffffff-ffffffffffffffff-ffffffffffff" [] [[]] [null] {} {"a":{}}"#;
const MARKS: &[u8] = b"\0\xff\xc3\n\r\t\"'\\,;:|{}[]#-. 09f";
/// A word of the EVM, in hex.
const WORD: usize = 64;

pub struct Mutator(Dice);

impl Mutator {
    /// `STYX_TEST_SEED` gives other inputs.
    pub fn new(name: &str) -> Self {
        Self(Dice(Bytes32::sha256(format!("{name} {}", std::env::var("STYX_TEST_SEED").unwrap_or_default()))))
    }

    /// `usual` times, or `STYX_TEST_EFFORT` times as many.
    pub fn rounds(usual: usize) -> std::ops::Range<usize> {
        0..usual * std::env::var("STYX_TEST_EFFORT").map_or(1, |effort| effort.parse().unwrap())
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> Option<T> {
        items.get(self.0.below(items.len().max(1))).cloned()
    }

    /// Where each string or number of JSON stands that follows a colon.
    fn values(input: &[u8]) -> Vec<std::ops::Range<usize>> {
        let starts =
            (2..input.len()).filter(|at| &input[at - 2..*at] == b"\":" && !b"{[".contains(&input[*at]));
        let end = |start: usize| match input[start] {
            b'"' => input[start + 1..].iter().position(|byte| *byte == b'"').map(|length| start + length + 2),
            _ => input[start..].iter().position(|byte| b",}".contains(byte)).map(|length| start + length),
        };
        starts.filter_map(|start| Some(start..end(start)?)).collect()
    }

    fn change_value(&mut self, input: &mut Vec<u8>) -> Option<()> {
        let values = Self::values(input);
        let (place, other) = (self.pick(&values)?, self.pick(&values)?);
        let (place, value) = match self.0.below(3) {
            0 if place.len() > WORD + 3 => {
                let at = place.start + 3 + WORD * self.0.below((place.len() - 4) / WORD);
                let (zeros, digit) = (self.pick(&[0, 24, 32, 36, 58, WORD])?, self.pick(b"f781")?);
                (at..at + WORD, [vec![b'0'; zeros], vec![digit; WORD - zeros]].concat())
            }
            1 => (place, input[other].to_vec()),
            _ => (place, self.pick(&Vec::from_iter(VALUES.split_whitespace()))?.into()),
        };
        input.splice(place, value);
        Some(())
    }

    fn change_bytes(&mut self, input: &mut Vec<u8>) {
        let at = self.0.below(input.len() + 1);
        let end = input.len().min(at + 1 + self.0.below(40));
        match self.0.below(5) {
            0 => input[at..].iter_mut().take(1).for_each(|byte| *byte ^= 1 << self.0.below(8)),
            1 => input.insert(at, MARKS[self.0.below(MARKS.len())]),
            2 => drop(input.drain(at..end)),
            3 => {
                let (copy, to) = (input[at..end].to_vec(), self.0.below(input.len() + 1));
                input.splice(to..to, copy);
            }
            _ => input.truncate(at),
        }
    }

    pub fn spoil(&mut self, sound: &[u8]) -> Vec<u8> {
        let mut input = sound.to_vec();
        for _ in 0..=self.0.below(3) {
            if self.0.below(4) == 0 || self.change_value(&mut input).is_none() {
                self.change_bytes(&mut input);
            }
        }
        input
    }
}
