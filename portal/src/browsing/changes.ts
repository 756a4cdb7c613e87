// How one version of a playbook differs from the one before.

import { termsOf } from "../records/search";

/** Pairing takes the square of this. */
const MAX_PAIRED = 200;
/** Of one line, those that are compared. */
const MAX_TERMS = 200;
const ALIKE_FROM = 0.5;

export type Change = ["added", string] | ["removed", string] | ["modified", old: string, now: string];

/** Without the digests that end the Curator's lines. */
export function unmarked(playbook: string): string {
  return playbook.replace(/<!-- golem [0-9a-f]{8} -->[ \t]*$/gm, "");
}

/** `key` is its text and its heading. */
interface Line {
  key: string;
  text: string;
}

function linesOf(playbook: string): Line[] {
  let heading = "";
  return unmarked(playbook)
    .split(/[\r\n]/)
    .flatMap((written) => {
      const line = written.trim();
      const [title, text] = [/^#+\s+(.*)/s.exec(line)?.[1], line.replace(/^[-*+]\s+/, "")];
      heading = title ?? heading;
      return title === undefined && text ? { key: `${heading}\n${text}`, text } : [];
    });
}

/** Those of `lines` that `others` does not have as often. */
function lacking(lines: Line[], others: Line[]): string[] {
  const spare = new Map<string, number>();
  for (const { key } of others) spare.set(key, (spare.get(key) ?? 0) + 1);
  return lines.flatMap(({ key, text }) => {
    const left = spare.get(key) ?? 0;
    spare.set(key, left - 1);
    return left > 0 ? [] : text;
  });
}

function likeness(a: Set<string>, b: Set<string>): number {
  const shared = [...a].filter((term) => b.has(term)).length;
  return shared && shared / (a.size + b.size - shared);
}

/** For each added line that was modified, the place of the removed line that it was. */
function pairsOf(removed: string[], added: string[]): Map<number, number> {
  const pairs = new Map<number, number>();
  if (Math.max(removed.length, added.length) > MAX_PAIRED) return pairs;
  const termsIn = (line: string) => new Set(termsOf(line, MAX_TERMS));
  const candidates = added.map(termsIn);
  for (const [old, terms] of removed.map(termsIn).entries()) {
    const alike = candidates.map((others, at) => (pairs.has(at) ? 0 : likeness(terms, others)));
    const best = Math.max(...alike);
    if (best >= ALIKE_FROM) pairs.set(alike.indexOf(best), old);
  }
  return pairs;
}

/** What was added or modified, in the order of `after`, and then what was removed. */
export function changesOf(before: string, after: string): Change[] {
  const [old, now] = [linesOf(before), linesOf(after)];
  const [removed, added] = [lacking(old, now), lacking(now, old)];
  const pairs = pairsOf(removed, added);
  const paired = new Set(pairs.values());
  return [
    ...added.map((line, at): Change => {
      const was = removed[pairs.get(at) ?? -1];
      return was === undefined ? ["added", line] : ["modified", was, line];
    }),
    ...removed.filter((_, at) => !paired.has(at)).map((line): Change => ["removed", line]),
  ];
}
