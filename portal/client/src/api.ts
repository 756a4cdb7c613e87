// `npm run types` writes these outside `src`, since a change here has the server compiled again.
import type { components } from "../generated/openapi.js";

export type { operations, paths } from "../generated/openapi.js";

/** The server's requests and replies, by their names in the OpenAPI document. */
export type Api = components["schemas"];
