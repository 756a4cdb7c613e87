// Why an entry did not open.

import type { ReactNode } from "react";
import { StyxError } from "styx-client/internal/errors";

import { Notice, Problem } from "../../ui/states";

const ANOTHER = "Nothing of it is shown. Try another backup of this golem.";
const DISTRUST = "Nothing of it is shown. Tell whoever runs this server.";

/** Refusals that trying again does not mend: a title, and what to do. */
const REFUSALS: Partial<Record<string, [string, string?]>> = {
  wrong_key: ["Wrong key", "Only the key that it was sealed under opens it."],
  missing_epoch: ["Wrong key", "Only the key that it was sealed under opens it."],
  damaged: ["Damaged", ANOTHER],
  not_sealed: ["Damaged", ANOTHER],
  forged: ["Forged", DISTRUST],
  unknown_author: ["Forged", DISTRUST],
  swapped: ["Swapped", DISTRUST],
  unsupported: ["Too new for this portal"],
};

export function Failure({ error, retry }: { error: Error; retry?: () => void }): ReactNode {
  const code = error instanceof StyxError ? error.code : "";
  if (code === "too_large") {
    return (
      <Notice tone="info" title="Too large to read here">
        <p>{error.message}</p>
      </Notice>
    );
  }
  const [title, advice] = REFUSALS[code] ?? [];
  if (!title) return <Problem title="It could not be opened" error={error} retry={retry} />;
  return (
    <Notice tone="bad" title={title}>
      <p>
        {error.message} {advice}
      </p>
    </Notice>
  );
}
