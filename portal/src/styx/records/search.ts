// Matching by plain words, whatever their case and accents. Words match within words, so no script needs spaces.

/** Letters whose accent Unicode does not split off, and the sigma that ends a word. */
const PLAIN: Record<string, string> = { ø: "o", ł: "l", đ: "d", ħ: "h", æ: "ae", œ: "oe", ς: "σ" };

export function fold(text: string): string {
  if (!/[^\t-~]/.test(text)) return text.toLowerCase();
  // Through upper case, ß becomes ss. Only these marks go: those of kana and Indic scripts make other words.
  return text
    .normalize("NFKD")
    .toUpperCase()
    .toLowerCase()
    .replace(/[\u0300-\u036f]/g, "")
    .replace(/[øłđħæœς]/g, (letter) => PLAIN[letter] ?? letter)
    .normalize("NFC");
}

/** A test of folded text: whether it has every word of `query`. */
export function matcher(query: string): (folded: string) => boolean {
  const words = [...new Set(fold(query).split(/[\s"“”]+/))].filter(Boolean);
  return (folded) => words.every((word) => folded.includes(word));
}
