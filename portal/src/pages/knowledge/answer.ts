// Asking the worker about the records that it holds.

import type { Remote } from "comlink";
import { createContext, use, useCallback, useEffect, useState } from "react";

import type { Opener } from "../../opening/opener";
import type { Shelf } from "../../opening/shelf";
import type { Row, Summary } from "../../opening/views";

export type Question<T> = (shelf: Remote<Shelf>) => Promise<T>;

export interface Opened {
  opener: Opener;
  /** A new one comes whenever the records change. */
  summary: Summary;
}

export const OpenedContext = createContext<Opened | null>(null);

export function useOpened(): Opened {
  const opened = use(OpenedContext);
  if (!opened) throw new Error("No records are open here.");
  return opened;
}

/**
 * The worker's answer to a memoised `question`, asked again for each `summary`. The last answer stands until the
 * next comes. It is kept out of the query cache, so that plain text goes when the page does.
 */
export function useAnswerFrom<T>(opener: Opener, question: Question<T>, summary?: Summary): T | undefined {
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
  }, [opener, question, summary]);
  if (state.error) throw state.error;
  return state.answer;
}

/** The same, of the records that are open here. */
export function useAnswer<T>(question: Question<T>): T | undefined {
  const { opener, summary } = useOpened();
  return useAnswerFrom(opener, question, summary);
}

/** The rows of those of these entries that are here. */
export function useRows(ids: string[]): Map<string, Row> | undefined {
  const list = ids.join();
  return useAnswer(useCallback<Question<Map<string, Row>>>((shelf) => shelf.named(list.split(",")), [list]));
}
