// The `:` commands, which set filters.

import { StyxError } from "styx-client/internal/errors";

import { label } from "../records/search";
import { CATEGORIES } from "./catalogue";
import { BANDS, FEELINGS, STATUSES, UNFILTERED, type Filters } from "./filters";

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;

interface Command {
  filter: keyof Filters;
  /** What it takes, for a person to read. */
  takes: string;
  /** Gives `undefined` for a value that is wrong. */
  parse: (value: string) => Filters[keyof Filters] | undefined;
}

function either(words: readonly string[]): string {
  return `${words.slice(0, -1).join(", ")} or ${words.at(-1) ?? ""}`;
}

function choice(filter: keyof Filters, words: readonly string[]): Command {
  return { filter, takes: either(words), parse: (value) => words.find((word) => word === value) };
}

/** When a day begins, in UTC. */
function dayOf(text = ""): number | undefined {
  const time = /^\d{4}-\d\d-\d\d$/.test(text) ? Date.parse(text) : NaN;
  // 30 February parses, as a day of March.
  return !Number.isNaN(time) && new Date(time).toISOString().startsWith(text) ? time : undefined;
}

function parseCategories(value: string): Filters["categories"] | undefined {
  const words = value.split(/[\s,]+/).filter(Boolean);
  const named = words.map((word) => CATEGORIES.find((one) => one === word || one === `${word}s`));
  if (named.length === 0 || named.includes(undefined)) return undefined;
  return CATEGORIES.filter((one) => named.includes(one));
}

function parseSince(words: string): Filters["period"] | undefined {
  const [[, count, unit], from] = [/^(\d{1,8}) *([hd])$/.exec(words) ?? [], dayOf(words)];
  if (Number(count) > 0) return { words, last: Number(count) * (unit === "h" ? HOUR_MS : DAY_MS) };
  return from === undefined ? undefined : { words, from, before: null };
}

function parseBetween(value: string): Filters["period"] | undefined {
  const days = value.split(/\s+/);
  const [from, last] = days.map((day) => dayOf(day));
  if (days.length !== 2 || from === undefined || last === undefined || last < from) return undefined;
  return { words: days.join(" to "), from, before: last + DAY_MS };
}

const COMMANDS = new Map<string, Command>([
  ["type", { filter: "categories", takes: `${either(CATEGORIES)}, with commas`, parse: parseCategories }],
  ["conf", choice("band", BANDS)],
  ["since", { filter: "period", takes: "hours, days or a date: 24h, 7d or 2026-03-09", parse: parseSince }],
  ["between", { filter: "period", takes: "two dates, in order: 2026-03-01 2026-03-09", parse: parseBetween }],
  ["emotion", choice("emotion", FEELINGS)],
  ["domain", { filter: "domain", takes: "a domain's name", parse: (value) => label(value) || undefined }],
  ["status", choice("status", STATUSES)],
]);

const NAMES = either([...COMMANDS.keys(), "filter", "clear"].map((name) => `:${name}`));

function wrong(why: string): StyxError {
  return new StyxError("invalid_request", why);
}

/** The filters after a command such as `:conf high`. One that is wrong throws, and says what it takes. */
export function obey(filters: Filters, line: string): Filters {
  const [, word = "", rest = ""] = /^:?\s*(\S*)\s*(.*)$/s.exec(line.trim()) ?? [];
  if (word.toLowerCase() === "clear") {
    if (rest) throw wrong(":clear takes nothing.");
    return UNFILTERED;
  }
  const [, name, value = ""] =
    word.toLowerCase() === "filter" ? (/^(\w+)\s*=\s*(.*)$/s.exec(rest) ?? []) : [line, word, rest];
  if (name === undefined) throw wrong(":filter takes a name and a value, such as domain=lending.");
  const command = COMMANDS.get(name.toLowerCase());
  if (!command) throw wrong(`A command is ${NAMES}.`);
  const { filter, takes, parse } = command;
  const lowered = filter === "domain" ? value : value.toLowerCase();
  const parsed = /^(any|all)$/i.test(value) ? UNFILTERED[filter] : parse(lowered);
  if (parsed === undefined) throw wrong(`:${name.toLowerCase()} takes ${takes}.`);
  return { ...filters, [filter]: parsed };
}
