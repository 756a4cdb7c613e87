import type { ReactNode } from "react";

/** Text whose only markup is `code`. Rustdoc's links to items have no target here, and lose their brackets. */
export function Prose({ text = "" }: { text?: string }): ReactNode {
  return text
    .replace(/\[(`[^`]+`)\](?!\()/g, "$1")
    .split(/`([^`]+)`/)
    .map((part, at) => (at % 2 ? <code key={at}>{part}</code> : part));
}
