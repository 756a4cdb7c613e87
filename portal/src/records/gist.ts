// What lists, filters and ranking need of an entry, so that none of them parses its line again.

import * as read from "./lenient";
import { readPad, readWarning, type Warning } from "./particulars";
import { timeOf, type Emotion, type EntryRecord } from "./types";

export interface Gist {
  /** When it was created, or written if that is earlier. In Unix milliseconds. */
  time: number;
  origin: EntryRecord["origin"];
  /** Its confidence, before any discount. */
  stored: number;
  domain: string;
  status: string;
  pad: Emotion | null;
  surprise: number;
  /** An episode's own. */
  ownPnl: number | null;
  warning: Warning | null;
  sources: string[];
}

const readFigures = read.shaped(
  {},
  {
    outcome: read.shaped({}, { pnl: read.number }),
    reflection: read.shaped({}, { surprise: read.share }),
  },
);

const NONE: string[] = [];

export function gistOf({ stamp, origin, fields }: EntryRecord): Gist {
  const episode = fields.kind === "episode" ? readFigures(fields.episode) : null;
  return {
    time: Math.min(read.time(fields.created_at) ?? Infinity, timeOf(stamp)),
    origin,
    stored: fields.confidence ?? 0.5,
    domain: fields.domain ?? "",
    status: fields.status?.toLowerCase() ?? "active",
    pad: readPad(fields.emotion),
    surprise: episode?.reflection?.surprise ?? 0,
    ownPnl: episode?.outcome?.pnl ?? null,
    warning: fields.kind === "warning" ? (readWarning(fields.warning) ?? readWarning({})) : null,
    sources: fields.sources ?? NONE,
  };
}
