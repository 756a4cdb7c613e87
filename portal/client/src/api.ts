import type { components } from "./openapi.js";

/** The server's requests and replies, by their names in the OpenAPI document. */
export type Api = components["schemas"];
