// Text as it is compared: folded, cut into terms, or taken as a label.

const MAX_TERMS = 16;

/** Letters whose accent Unicode does not split off, and the sigma that ends a word. */
const PLAIN: Record<string, string> = { ø: "o", ł: "l", đ: "d", ı: "i", ß: "ss", æ: "ae", œ: "oe", ς: "σ" };
/** Accents, and the vowel marks of Hebrew and Arabic. Those of kana and Indic scripts make other words. */
const OPTIONAL = /\u0640|(?=\p{M})[\u0300-\u036f\u0591-\u05c7\u064b-\u0670]/gu;
/** Thai, Lao, Burmese, Khmer, kana, Han and Hangul. */
const UNSPACED = String.raw`[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\u{20000}-\u{323af}]`;
const IN_WORD = String.raw`[\p{Alphabetic}\p{N}\p{M}]`;
const WORDS = new RegExp(`${IN_WORD}+`, "gu");
/** Any place in a script without spaces, or just after one, may be the start of a word. */
const WITHIN_WORD = new RegExp(`(?<=${IN_WORD})(?<!${UNSPACED})(?!${UNSPACED})`, "uy");

/** As `fold` in shared-search does. */
export function fold(text: string): string {
  if (!/[^\t-~]/.test(text)) return text.toLowerCase();
  return text
    .normalize("NFKD")
    .replace(OPTIONAL, "")
    .normalize("NFC")
    .toLowerCase()
    .replace(/[øłđıßæœς]/g, (letter) => PLAIN[letter] ?? letter);
}

function stem(word: string): string {
  return /^([a-z]{4,})(?:ing|ed|es)$/.exec(word)?.[1] ?? /^([a-z]{3,})s$/.exec(word)?.[1] ?? word;
}

export function termsOf(text: string, most = MAX_TERMS): string[] {
  return [...new Set(fold(text).match(WORDS)?.map(stem))].slice(0, most);
}

/** A test of folded text: whether it has `term`. */
export function finder(term: string): (folded: string) => boolean {
  return (folded) => {
    for (let at = folded.indexOf(term); at >= 0; at = folded.indexOf(term, at + 1)) {
      WITHIN_WORD.lastIndex = at;
      if (!WITHIN_WORD.test(folded)) return true;
    }
    return false;
  };
}

/** A test of folded text: whether it has all the terms of `query`. With no term, nothing passes. */
export function matcher(query: string): (folded: string) => boolean {
  const finders = termsOf(query).map(finder);
  return (folded) => finders.length > 0 && finders.every((has) => has(folded));
}

/** A domain or a node's label as it is compared: `Gas_High` and `gas high` are one. */
export function label(text: string): string {
  // The golem lowers each letter by itself, so no sigma becomes a final one.
  return text
    .normalize("NFKC")
    .replaceAll("Σ", "σ")
    .toLowerCase()
    .replace(/(?<=[\p{Alphabetic}\p{N}])[-_](?=[\p{Alphabetic}\p{N}])/gu, " ")
    .replace(/[\p{White_Space}\p{Cc}]+/gu, " ")
    .replace(/^ | $/g, "");
}
