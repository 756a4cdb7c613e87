// What a page is laid out with.

import { Fragment, useEffect, useRef, type ReactNode } from "react";

interface Titled {
  title: string;
  actions?: ReactNode;
  children: ReactNode;
}

/** Names the tab, and takes the focus so that a screen reader announces it. */
export function Page({ title, lead, actions, children }: Titled & { lead?: ReactNode }): ReactNode {
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => heading.current?.focus({ preventScroll: true }), []);
  return (
    <div className="stack">
      <title>{`${title} · Styx`}</title>
      <div className="page-head">
        <div className="stack tight">
          <h1 ref={heading} tabIndex={-1}>
            {title}
          </h1>
          {lead && <div className="muted">{lead}</div>}
        </div>
        {actions && <div className="row">{actions}</div>}
      </div>
      {children}
    </div>
  );
}

export function Card({ title, actions, children }: Partial<Titled>): ReactNode {
  return (
    <section className="card stack" aria-label={title}>
      {(title ?? actions) && (
        <div className="row spread">
          {title && <h2>{title}</h2>}
          {actions && <div className="row">{actions}</div>}
        </div>
      )}
      {children}
    </section>
  );
}

export function Stats({ children }: { children: ReactNode }): ReactNode {
  return <dl className="stats">{children}</dl>;
}

export function Stat({
  label,
  note,
  children,
}: {
  label: string;
  note?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <div className="card">
      <dt>{label}</dt>
      <dd className="value">{children}</dd>
      {note && <dd className="small muted">{note}</dd>}
    </div>
  );
}

/** Labelled values. One that is null, undefined or false is left out. */
export function Facts({ items }: { items: Record<string, ReactNode> }): ReactNode {
  const given = Object.entries(items).filter(([, value]) => value != null && value !== false);
  return (
    <dl className="facts">
      {given.map(([label, value]) => (
        <Fragment key={label}>
          <dt>{label}</dt>
          <dd>{value}</dd>
        </Fragment>
      ))}
    </dl>
  );
}
