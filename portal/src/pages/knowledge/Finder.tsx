import { useState, type ReactNode } from "react";

import { MAX_LISTED } from "../../opening/views";
import { fold, matcher } from "../../records/search";
import { plural } from "../../ui/format";
import { Input } from "../../ui/forms";

interface Props {
  passages: string[];
  /** What one passage is called. */
  what: string;
  tools: ReactNode;
  children: ReactNode;
}

/** A document, or while there is a search, those of its passages that match. */
export function Finder({ passages, what, tools, children }: Props): ReactNode {
  const [query, setQuery] = useState("");
  const matches = matcher(query);
  const found = query.trim() ? passages.filter((passage) => matches(fold(passage))) : null;
  return (
    <div className="stack">
      <div className="document-tools">
        <Input label="Search" type="search" maxLength={500} value={query} onChange={setQuery} />
        {tools}
      </div>
      <p className={found ? "small muted" : "unseen"} role="status">
        {found && plural(found.length, `matching ${what}`)}
        {found && found.length > MAX_LISTED && `. The first ${MAX_LISTED} are shown.`}
      </p>
      {found && (
        <ul className="passages">
          {found.slice(0, MAX_LISTED).map((passage, at) => (
            <li key={at} className="written" dir="auto">
              {passage}
            </li>
          ))}
        </ul>
      )}
      <div hidden={found !== null}>{children}</div>
    </div>
  );
}
