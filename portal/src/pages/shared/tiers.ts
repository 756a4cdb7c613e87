import type { Api } from "styx-client/internal/api";

/** Lowest first. */
export const TIERS: Record<Api["ReputationTier"], string> = {
  sandbox: "Sandbox",
  basic: "Basic",
  verified: "Verified",
  trusted: "Trusted",
  sovereign: "Sovereign",
};
