// All that is promised to a developer. docs/typescript.md describes it.

export { StyxError } from "./errors.js";
export { formatUsdc, parseUsdc } from "./money.js";
export { signIn } from "./public/sign-in.js";
export type * from "./public/types.js";
