// The lives of a lineage. A state lists them only as they were up to 1,000 ticks before, so newer word comes first.

import type { Grimoire } from "../records/grimoire";
import { time } from "../records/lenient";
import { readSettlement } from "../records/life";

export interface Life {
  generation: number;
  name: string;
  born: number | null;
  death: { at: number | null; cause: string } | null;
  /** Each of these is null where nothing says. */
  ticks: number | null;
  vitality: number | null;
  insights: number | null;
  novel: number | null;
  divergence: number | null;
  alert: boolean;
}

/** The last `most`, oldest first. A golem that restored another is the same life, under its new name. */
export function livesOf(grimoire: Grimoire, most: number): Life[] {
  const { lineage, testaments } = grimoire;
  const listed = grimoire.life()?.snapshot?.lineage;
  const names = new Map(lineage.map(({ generation, name }) => [generation, name]));
  return [...names].slice(-most).map(([generation, name]) => {
    const selves = lineage.filter((one) => one.generation === generation);
    const testament = testaments.findLast(({ golem }) => golem === selves.at(-1)?.golem);
    const [settlement, state] = [readSettlement(testament?.settlement), grimoire.life(generation)?.snapshot];
    const told = listed?.find((one) => one.generation === generation);
    const died = told?.cause == null ? null : { at: told.died_at, cause: told.cause };
    return {
      generation,
      name,
      born: time(selves[0]?.born_at),
      death: testament
        ? { at: time(testament.died_at), cause: testament.cause }
        : (state?.mortality?.death ?? died),
      ticks: settlement?.ticks ?? state?.tick ?? told?.ticks ?? null,
      vitality: settlement?.vitality ?? state?.mortality?.vitality ?? told?.vitality ?? null,
      insights: told?.insights ?? null,
      novel: told?.novel ?? null,
      divergence: settlement?.divergence ?? told?.divergence ?? null,
      alert: told?.alert ?? false,
    };
  });
}
