// Calling the server, and turning its refusals into errors.

import createClient, { type Client } from "openapi-fetch";

import type { paths } from "./api.js";
import { sentence, StyxError } from "./errors.js";

export type Http = Client<paths>;

/** Until a reply begins. A settlement may take the server 30 seconds, and extending a large entry longer. */
const REPLY_TIMEOUT_MS = 120_000;
/** An upload's reply begins after its last byte. The server waits under three hours for the slowest. */
const UPLOAD_TIMEOUT_MS = 3 * 3_600_000;

/** A refusal by the server, whose `code` is one of the API's. */
export class Refusal extends StyxError {
  constructor(
    code: string,
    message: string,
    readonly response: Response,
  ) {
    super(code, message);
  }
}

async function refusalOf(response: Response): Promise<Refusal> {
  const { code, detail } = ((await response.json().catch(() => null)) ?? {}) as Record<string, unknown>;
  if (typeof code !== "string" || typeof detail !== "string") {
    return new Refusal("unreachable", `Something in front of Styx answered ${response.status}.`, response);
  }
  return new Refusal(code, sentence(detail), response);
}

function unreachable(cause: unknown): StyxError {
  return new StyxError("unreachable", "Styx cannot be reached. Check your connection, and try again.", {
    cause,
  });
}

/** Gives a reply that succeeded, or throws. */
export async function send(request: Request, stop?: AbortSignal): Promise<Response> {
  const late = new AbortController();
  const isUpload = request.headers.get("content-type") === "application/octet-stream";
  const timer = setTimeout(() => late.abort(), isUpload ? UPLOAD_TIMEOUT_MS : REPLY_TIMEOUT_MS);
  const signal = AbortSignal.any([late.signal, request.signal, ...(stop ? [stop] : [])]);
  let response: Response;
  try {
    response = await fetch(request, { signal, credentials: "omit", redirect: "error" });
  } catch (cause) {
    stop?.throwIfAborted();
    throw unreachable(cause);
  } finally {
    clearTimeout(timer);
  }
  if (response.ok) return response;
  throw await refusalOf(response);
}

export function httpFor(url: string, exchange: (request: Request) => Promise<Response> = send): Http {
  return createClient<paths>({ baseUrl: url, fetch: exchange });
}

/** The options of a call that uploads. The document types bytes as a string. */
export function uploading(
  bytes: Blob,
  headers: Record<string, string> = {},
): { headers: Record<string, string>; body: string; bodySerializer: () => Blob } {
  return {
    headers: { ...headers, "content-type": "application/octet-stream" },
    body: "",
    bodySerializer: () => bytes,
  };
}

/** The body of a call. A call that is refused has thrown by now. */
export async function body<T>(call: Promise<{ data?: T }>): Promise<T> {
  try {
    return (await call).data as T;
  } catch (error) {
    // This is how `fetch` says that a reply broke off, by when the work may have been done and paid for.
    throw error instanceof TypeError ? unreachable(error) : error;
  }
}
