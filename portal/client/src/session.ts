// Being signed in.

import type { Api } from "./api.js";
import { randomBytes, toHex } from "./bytes.js";
import { hasCode, StyxError } from "./errors.js";
import { body, httpFor, send, type Http } from "./http.js";
import * as signed from "./signed.js";
import { locked, type Signer } from "./signer.js";

/** Time to answer a wallet's prompt. The server takes up to ten minutes. */
const MESSAGE_LIFE_MS = 9 * 60_000;

export function serverInfo(url: string): Promise<Api["ServerInfo"]> {
  return body(httpFor(url).GET("/v1/styx/info"));
}

/** What makes a signed message good once, at one server. */
export interface Addressing {
  audience: string;
  nonce: string;
  expiry: string;
}

/** By the server's time, since ours may be years off. The audience is the URL that we dialled. */
export function addressing(url: string, { time }: Api["ServerInfo"]): Addressing {
  const expiry = new Date(Date.parse(time) + MESSAGE_LIFE_MS).toISOString();
  return { audience: url, nonce: toHex(randomBytes(32)), expiry };
}

async function signIn(url: string, signer: Signer, owner: string | undefined) {
  const info = await serverInfo(url);
  const skew = Date.parse(info.time) - Date.now();
  const message = { ...(owner && { owner }), ...addressing(url, info) };
  const signature = await signer.signTyped(signed.signIn(message));
  const granted = await body(httpFor(url).POST("/v1/styx/sessions", { body: { message, signature } }));
  // Another spelling would pass for an owner of whom nothing is remembered.
  if (!/^0x[0-9a-f]{40}$/.test(granted.owner)) throw new StyxError("untrusted", "Styx named no account.");
  return { info, skew, granted };
}

export class Session {
  /** Calls the API as the owner, and signs in again if the session has ended. */
  readonly http: Http;
  /** Called when it has ended and cannot be renewed. */
  onLost: (why: Error) => void = () => undefined;
  private readonly closed = new AbortController();
  private renewal: Promise<void> | null = null;

  private constructor(
    readonly url: string,
    readonly signer: Signer,
    private state: Awaited<ReturnType<typeof signIn>>,
  ) {
    this.http = httpFor(url, (request) => this.exchange(request));
  }

  /** It takes `signer` over. A root signer need not know its account. */
  static async open(url: string, signer: Signer, as: "wallet" | "root"): Promise<Session> {
    try {
      return new Session(
        url,
        signer,
        await signIn(url, signer, as === "wallet" ? signer.address : undefined),
      );
    } catch (error) {
      signer.forget();
      if (as === "wallet" || !hasCode(error, "unknown_signer")) throw error;
      const why =
        "No account on this server has this recovery code. It is another server's, or a rekey ended it.";
      throw new StyxError("wrong_key", why);
    }
  }

  get info(): Api["ServerInfo"] {
    return this.state.info;
  }

  get granted(): Omit<Api["Session"], "token"> {
    return this.state.granted;
  }

  get owner(): string {
    return this.granted.owner;
  }

  /** The owner's wallet. The recovery code is none: it cannot pay or withdraw. */
  get wallet(): Signer | null {
    return this.granted.role === "owner" ? this.signer : null;
  }

  /** Aborted by `close`. Whatever holds a key or plain text lets go of it then. */
  get signal(): AbortSignal {
    return this.closed.signal;
  }

  /** The server's time, in Unix milliseconds. */
  now(): number {
    return Date.now() + this.state.skew;
  }

  close(): void {
    if (this.signal.aborted) return;
    this.closed.abort(locked());
    this.signer.forget();
    const ending = new Request(`${this.url}/v1/styx/sessions/current`, { method: "DELETE", keepalive: true });
    // If this is lost, the token ends within the hour, and nobody has it.
    send(this.bearing(ending)).catch(() => undefined);
  }

  private bearing(request: Request): Request {
    request.headers.set("authorization", `Bearer ${this.state.granted.token}`);
    return request;
  }

  private async exchange(request: Request): Promise<Response> {
    const used = this.state;
    try {
      return await send(this.bearing(request.clone()), this.signal);
    } catch (error) {
      if (!hasCode(error, "unauthenticated")) throw error;
    }
    // Calls that fail together share one prompt.
    if (this.state === used) await (this.renewal ??= this.renew());
    return send(this.bearing(request), this.signal);
  }

  private async renew(): Promise<void> {
    try {
      const renewed = await signIn(this.url, this.signer, this.owner);
      if (renewed.granted.owner !== this.owner)
        throw new StyxError("untrusted", "Styx named another account.");
      // The network, treasury and prices stay those that were shown.
      this.state = { ...renewed, info: this.info };
    } catch (error) {
      if (!hasCode(error, "unreachable", "unavailable", "rate_limited", "internal"))
        this.onLost(error as Error);
      throw error;
    } finally {
      this.renewal = null;
    }
  }
}
