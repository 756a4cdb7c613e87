import { useCallback, useState, type ReactNode } from "react";

import { unmarked } from "../../../browsing/changes";
import { timeOf, type Playbook } from "../../../records/types";
import { formatTime } from "../../../ui/format";
import { Segments, Select } from "../../../ui/forms";
import { Markdown } from "../../../ui/Markdown";
import { useAnswer, useOpened, type Question } from "../answer";
import { Finder } from "../Finder";

type Form = "formatted" | "source";

const FORMS: [Form, string][] = [
  ["formatted", "Formatted"],
  ["source", "As written"],
];

/** The newest version, until another is chosen. */
export function PlaybookView(): ReactNode {
  const versions = useOpened().summary.playbooks;
  const [[chosen, choose], [form, setForm]] = [useState<string>(), useState<Form>("formatted")];
  const number = chosen ?? String(versions[0]?.number);
  const question: Question<Playbook | null> = useCallback(
    (shelf) => shelf.playbook(Number(number)),
    [number],
  );
  const playbook = useAnswer(question);
  if (!playbook) return null;
  const options = versions.map(
    ({ number, stamp }) => [String(number), `${number}: ${formatTime(timeOf(stamp))}`] as const,
  );
  const text = form === "formatted" ? unmarked(playbook.text) : playbook.text;
  const tools = (
    <>
      {versions.length > 1 && <Select label="Version" options={options} value={number} onChange={choose} />}
      <Segments label="Show it" options={FORMS} value={form} onChange={setForm} />
    </>
  );
  return (
    <Finder passages={text.split("\n")} what="line" tools={tools}>
      {form === "formatted" ? <Markdown text={text} /> : <pre>{text}</pre>}
    </Finder>
  );
}
