import { useState, type ReactNode } from "react";
import type { Api } from "styx-client/internal/api";

import { formatWord } from "../../../ui/format";
import { useSession } from "../../../visit/context";
import { RemarkDialog } from "../../shared/RemarkDialog";
import { MARKS } from "../names";

const QUESTIONS = {
  accuracy: "Was it true?",
  actionability: "Could you act on it?",
  novelty: "Was it new to you?",
};

export function ReviewDialog({
  purchase,
  onClose,
}: {
  purchase: Api["Purchase"];
  onClose: () => void;
}): ReactNode {
  const { http } = useSession();
  const [marks, setMarks] = useState({ accuracy: 0, actionability: 0, novelty: 0 });
  const params = { path: { purchase: purchase.id } };
  return (
    <RemarkDialog
      optional
      title="Review this purchase"
      label="In your words"
      hint="It is public, does not name you, and cannot be changed."
      submit="Publish"
      done="Your review is published."
      send={(text) =>
        http.PUT("/v1/styx/marketplace/purchases/{purchase}/review", { params, body: { ...marks, text } })
      }
      onClose={onClose}
    >
      <p className="muted">
        Mark “<bdi>{purchase.terms.title}</bdi>” from 1, the worst, to 5.
      </p>
      {MARKS.map((mark) => (
        <fieldset key={mark}>
          <legend>
            {formatWord(mark)}. <span className="muted">{QUESTIONS[mark]}</span>
          </legend>
          <div className="market-scale">
            {[1, 2, 3, 4, 5].map((value) => (
              <label key={value} className="choice">
                <input
                  type="radio"
                  name={mark}
                  required
                  checked={marks[mark] === value}
                  onChange={() => setMarks({ ...marks, [mark]: value })}
                />
                {value}
              </label>
            ))}
          </div>
        </fieldset>
      ))}
    </RemarkDialog>
  );
}
