import type { ReactNode } from "react";

import type { Kind } from "../../records/types";
import { formatWord } from "../../ui/format";
import { Badge, type Tone } from "../../ui/states";

const TONES: Partial<Record<Kind, Tone>> = { warning: "warn", heuristic: "good", insight: "info" };

export function KindBadge({ kind }: { kind: Kind }): ReactNode {
  return <Badge tone={TONES[kind]}>{formatWord(kind)}</Badge>;
}
