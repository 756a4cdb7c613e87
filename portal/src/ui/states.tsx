// Loading, empty, failed, and things worth noticing.

import type { UseQueryResult } from "@tanstack/react-query";
import { CircleCheck, CircleX, Info, LoaderCircle, TriangleAlert, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

export type Tone = "info" | "good" | "warn" | "bad";

const ICONS = { info: Info, good: CircleCheck, warn: TriangleAlert, bad: CircleX };

export function Badge({ tone, children }: { tone?: Tone; children: ReactNode }): ReactNode {
  return <span className={`badge ${tone ?? ""}`}>{children}</span>;
}

export function Notice({
  tone,
  title,
  children,
}: {
  tone: Tone;
  title?: string;
  children: ReactNode;
}): ReactNode {
  const Icon = ICONS[tone];
  return (
    <div className={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      <Icon aria-hidden />
      <div className="stack tight">
        {title && <strong>{title}</strong>}
        {children}
      </div>
    </div>
  );
}

export function Problem({
  error,
  title,
  retry,
}: {
  error: Error;
  title?: string;
  retry?: () => unknown;
}): ReactNode {
  return (
    <Notice tone="bad" title={title}>
      <p>{error.message}</p>
      {retry && (
        <button type="button" className="small" onClick={() => void retry()}>
          Try again
        </button>
      )}
    </Notice>
  );
}

export function Spinner(): ReactNode {
  return <LoaderCircle className="spin" aria-hidden />;
}

export function Loading({ children = "Loading…" }: { children?: ReactNode }): ReactNode {
  return (
    <div className="empty" role="status">
      <Spinner />
      <p>{children}</p>
    </div>
  );
}

export function Empty({
  icon: Icon,
  title,
  children,
}: {
  icon: LucideIcon;
  title: string;
  children?: ReactNode;
}): ReactNode {
  return (
    <div className="empty">
      <Icon aria-hidden />
      <strong>{title}</strong>
      {children}
    </div>
  );
}

interface LoadedProps<T> {
  query: Pick<UseQueryResult<T>, "data" | "error"> & { refetch: () => unknown };
  children: (data: T) => ReactNode;
}

/** Shows a query's data once it has some, and says so if that could not be brought up to date. */
export function Loaded<T>({ query, children }: LoadedProps<T>): ReactNode {
  return (
    <>
      {query.error && <Problem error={query.error} retry={query.refetch} />}
      {query.data !== undefined ? children(query.data) : !query.error && <Loading />}
    </>
  );
}
