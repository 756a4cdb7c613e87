import type { UseInfiniteQueryResult } from "@tanstack/react-query";
import type { ReactNode } from "react";

import { Spinner } from "./states";

export interface Column<T> {
  heading: string;
  cell: (row: T) => ReactNode;
  /** Aligned to the end, as figures and buttons are. */
  end?: boolean;
  /** Its heading is for screen readers alone. */
  unheaded?: boolean;
}

interface Props<T> {
  caption: string;
  columns: Column<T>[];
  rows: T[];
  rowKey?: (row: T) => string;
}

/** On a phone, each row is stacked. */
export function Table<T>({ caption, columns, rows, rowKey }: Props<T>): ReactNode {
  return (
    <table className="table">
      <caption className="unseen">{caption}</caption>
      <thead>
        <tr>
          {columns.map(({ heading, end, unheaded }) => (
            <th key={heading} scope="col" className={end ? "end" : undefined}>
              <span className={unheaded ? "unseen" : undefined}>{heading}</span>
            </th>
          ))}
        </tr>
      </thead>
      <tbody>
        {rows.map((row, index) => (
          <tr key={rowKey?.(row) ?? index}>
            {columns.map(({ heading, cell, end, unheaded }) => (
              <td key={heading} className={end ? "end" : undefined} data-heading={unheaded ? "" : heading}>
                <div>{cell(row)}</div>
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </table>
  );
}

/** For a list that the server gives in pages. Spread it into `useInfiniteQuery`. */
export const PAGED = {
  initialPageParam: undefined as string | undefined,
  getNextPageParam: (page: { next_cursor?: string | null }): string | null | undefined => page.next_cursor,
};

export function More({ query }: { query: UseInfiniteQueryResult }): ReactNode {
  if (!query.hasNextPage) return null;
  return (
    <button type="button" onClick={() => void query.fetchNextPage({ cancelRefetch: false })}>
      {query.isFetchingNextPage && <Spinner />}
      Show more
    </button>
  );
}
