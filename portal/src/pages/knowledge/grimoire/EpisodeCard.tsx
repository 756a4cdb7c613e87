import type { ReactNode } from "react";

import type { Detail } from "../../../opening/detail";
import type { Episode } from "../../../records/particulars";
import { formatCount, formatShare, formatWord } from "../../../ui/format";
import { EntryLinks } from "../EntryLinks";
import { Pnl } from "../labels";

/** What is absent is left out. */
type Lines = (string | false | null | undefined)[];

function Band({ title, lines, children }: { title: string; lines: Lines; children?: ReactNode }): ReactNode {
  const said = lines.filter(Boolean);
  if (said.length === 0 && !children) return null;
  return (
    <div>
      <dt>{title}</dt>
      <dd>
        {said.map((line, at) => (
          <p key={at} className="written" dir="auto">
            {line}
          </p>
        ))}
        {children}
      </dd>
    </div>
  );
}

/** What held, what the agent did, what followed, and what it made of that. */
export function EpisodeCard({
  episode,
  readings,
}: {
  episode: Episode;
  readings: Detail["particulars"];
}): ReactNode {
  const { type, tick, signals, importance, market, action, outcome, reflection } = episode;
  const joined = (parts: Lines) => parts.filter(Boolean).join(" · ");
  return (
    <dl className="episode">
      <Band
        title="Episode"
        lines={[
          joined([
            type && formatWord(type),
            tick !== null && `tick ${formatCount(tick)}`,
            importance !== null && `importance ${formatShare(importance)}`,
          ]),
        ]}
      />
      <Band
        title="Market"
        lines={[
          joined([
            market?.regime && formatWord(market.regime),
            ...readings.map(([path, value]) => `${path.join(" ").replaceAll("_", " ")} ${value}`),
          ]),
          signals.length > 0 && `Signals: ${signals.join(", ")}`,
        ]}
      />
      <Band
        title="Action"
        lines={[
          action?.description,
          Boolean(action?.tools.length) && `Tools: ${action?.tools.join(", ") ?? ""}`,
          action?.reasoning && `Reasoning: ${action.reasoning}`,
        ]}
      />
      <Band
        title="Outcome"
        lines={[
          joined([outcome?.label, outcome?.description]),
          joined([
            outcome?.success != null && (outcome.success ? "It went well" : "It went badly"),
            outcome?.gas != null && `gas $${outcome.gas.toFixed(2)}`,
          ]),
          outcome?.transaction && `Transaction: ${outcome.transaction}`,
        ]}
      >
        {outcome?.pnl != null && <Pnl pnl={outcome.pnl} />}
      </Band>
      <Band
        title="Reflection"
        lines={[
          reflection?.lessons,
          reflection?.counterfactual,
          joined([
            reflection?.surprise != null && `Surprise ${formatShare(reflection.surprise)}`,
            reflection?.expected && `it expected ${reflection.expected}`,
          ]),
        ]}
      >
        {reflection && reflection.insights.length > 0 && <EntryLinks ids={reflection.insights} />}
      </Band>
    </dl>
  );
}
