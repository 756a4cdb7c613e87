import { useCallback, useState, type ReactNode } from "react";

import { timeOf, type Playbook } from "../../../styx/records/types";
import { formatTime } from "../../../ui/format";
import { Segments, Select } from "../../../ui/forms";
import { Markdown } from "../../../ui/Markdown";
import type { Opener } from "../opening/opener";
import type { Summary } from "../opening/views";
import { useAnswer, type Question } from "./answer";
import { Finder } from "./Finder";

type Form = "formatted" | "source";

const FORMS: [Form, string][] = [
  ["formatted", "Formatted"],
  ["source", "As written"],
];

export function PlaybookView({
  opener,
  versions,
}: {
  opener: Opener;
  versions: Summary["playbooks"];
}): ReactNode {
  const [number, setNumber] = useState(String(versions[0]?.number));
  const [form, setForm] = useState<Form>("formatted");
  const question: Question<Playbook | null> = useCallback(
    (shelf) => shelf.playbook(Number(number)),
    [number],
  );
  const playbook = useAnswer(opener, question);
  if (!playbook) return null;
  const options = versions.map(
    ({ number, stamp }) => [String(number), `${number}: ${formatTime(timeOf(stamp))}`] as const,
  );
  const tools = (
    <>
      {versions.length > 1 && (
        <Select label="Version" options={options} value={number} onChange={setNumber} />
      )}
      <Segments label="Show it" options={FORMS} value={form} onChange={setForm} />
    </>
  );
  return (
    <Finder passages={playbook.text.split("\n")} what="line" tools={tools}>
      {form === "formatted" ? <Markdown text={playbook.text} /> : <pre>{playbook.text}</pre>}
    </Finder>
  );
}
