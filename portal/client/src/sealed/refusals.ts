import { StyxError } from "../errors.js";

export function damaged(why: string): StyxError {
  return new StyxError("damaged", `This entry is damaged: ${why}.`);
}

export function unsupported(what: string): StyxError {
  return new StyxError("unsupported", `This entry has ${what}, which only a newer Styx reads.`);
}
