import type { Remote } from "comlink";
import { useEffect, useState } from "react";

import type { Opener } from "../opening/opener";
import type { Shelf } from "../opening/shelf";

export type Question<T> = (shelf: Remote<Shelf>) => Promise<T>;

/**
 * The worker's answer to a memoised `question`. The last answer stands until the next comes. It is kept out of
 * the query cache, so that plain text goes when the page does.
 */
export function useAnswer<T>(opener: Opener, question: Question<T>): T | undefined {
  const [state, setState] = useState<{ answer?: T; error?: Error }>({});
  useEffect(() => {
    let wanted = true;
    opener.ask(question).then(
      (answer) => {
        if (wanted) setState({ answer });
      },
      (error: unknown) => {
        if (wanted && !opener.signal.aborted) setState({ error: error as Error });
      },
    );
    return () => {
      wanted = false;
    };
  }, [opener, question]);
  if (state.error) throw state.error;
  return state.answer;
}
