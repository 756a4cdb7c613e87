import type { ReactNode } from "react";

import { formatShare, formatTime, formatWord } from "../../../ui/format";
import { Facts } from "../../../ui/layout";
import { Badge } from "../../../ui/states";
import { Written } from "../../../ui/values";
import { KindBadge } from "../../shared/KindBadge";
import { LineageLink, Votes } from "../labels";
import { REGIMES } from "../names";
import { useOwnStanding } from "../queries";
import type { Hit } from "./found";
import { Removal, Voting } from "./Judging";

const MARKS = [
  ["bloodstain", "bad", "A golem published it as it died."],
  ["outlier", "warn", "It is unlike the other results, and nobody has confirmed it."],
  ["conflicting", "warn", "Another result says nearly the same, with other figures or a negation."],
] as const;

export function HitCard({ hit }: { hit: Hit }): ReactNode {
  const own = useOwnStanding().data;
  const isOwn = own?.public.lineage === hit.lineage;
  return (
    <li className="card stack lethe-hit">
      <div className="row">
        <KindBadge kind={hit.kind} />
        {isOwn && <Badge tone="info">Yours</Badge>}
        <span className="small muted">
          {hit.domain} · {formatTime(hit.published_at)} · <LineageLink lineage={hit.lineage} />
        </span>
      </div>
      <Written>{hit.content}</Written>
      {MARKS.filter(([mark]) => hit[mark]).map(([mark, tone, meaning]) => (
        <p key={mark} className="small muted">
          <Badge tone={tone}>{formatWord(mark)}</Badge> {meaning}
        </p>
      ))}
      <div className="row spread">
        <div className="row small muted">
          <span className="lethe-count">Confidence {formatShare(hit.confidence)}</span>
          <Votes votes={hit.votes} />
        </div>
        <div className="row">
          {own && own.voice > 0 && !isOwn && <Voting hit={hit} />}
          {own?.is_arbiter && <Removal hit={hit} />}
        </div>
      </div>
      <Score hit={hit} />
    </li>
  );
}

function Score({ hit }: { hit: Hit }): ReactNode {
  const parts = hit.score_parts;
  const part = (value: number | null | undefined, meaning: string) =>
    value != null && (
      <>
        <span className="figure">{value.toFixed(3)}</span> <span className="muted">{meaning}</span>
      </>
    );
  return (
    <details className="small">
      <summary>Why it scores {hit.score.toFixed(3)}</summary>
      <Facts
        items={{
          Keyword: part(parts.keyword, "BM25"),
          Meaning: part(parts.meaning, "the cosine with your question"),
          Reranker: part(parts.rerank, "a second model's judgement"),
          Relevance: part(parts.semantic, "beside the best match"),
          Freshness: part(parts.temporal, `by its age, as ${hit.decay_class.replaceAll("_", " ")} knowledge`),
          Quality: part(parts.quality, "from its confidence and votes"),
          Provenance: part(parts.provenance, "for coming from a stranger"),
          Market: part(
            parts.regime,
            hit.regimes.map((regime) => REGIMES[regime]).join(", ") || "as it names none",
          ),
          Defences: part(hit.defence, "for votes, age, its lineage's record and isolation"),
          Entry: <code>{hit.id}</code>,
        }}
      />
    </details>
  );
}
