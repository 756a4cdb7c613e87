/** An error with a stable `code`: the server's, or one of this client's. Its message is for a person. */
export class StyxError extends Error {
  constructor(
    readonly code: string,
    message: string,
    options?: { cause?: unknown },
  ) {
    super(message, options);
    this.name = "StyxError";
  }
}

export function hasCode(error: unknown, ...codes: string[]): error is StyxError {
  return error instanceof StyxError && codes.includes(error.code);
}

/** The server's reasons start in lower case, and have no full stop. */
export function sentence(words: string): string {
  return `${words.charAt(0).toUpperCase()}${words.slice(1).replace(/\.$/, "")}.`;
}
