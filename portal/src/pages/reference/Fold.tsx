import { useState, type ReactNode } from "react";

interface Props {
  className: string;
  summary: ReactNode;
  startsOpen?: boolean;
  children: ReactNode;
}

/** Renders its content only while it is open, so a schema that holds itself goes as deep as its reader does. */
export function Fold({ className, summary, startsOpen = false, children }: Props): ReactNode {
  const [open, setOpen] = useState(startsOpen);
  return (
    <details
      className={className}
      open={open}
      onToggle={(event) => {
        // React passes an inner fold's event on to the outer ones.
        if (event.target === event.currentTarget) setOpen(event.currentTarget.open);
      }}
    >
      <summary>{summary}</summary>
      {open && children}
    </details>
  );
}
