// Markdown that someone else wrote. It becomes elements and never markup, and it fetches nothing.

import "./markdown.css";

import { memo, type ReactNode } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";

import { useRehearsal } from "./rehearsal/useRehearsal";
import { Loading } from "./states";

/** The page has the first two levels. */
const COMPONENTS: Components = {
  h1: "h3",
  h2: "h4",
  h3: "h5",
  h4: "h6",
  h5: "h6",
  a: ({ href = "", children }) =>
    /^(https?:\/\/|mailto:)/i.test(href) ? (
      <a href={href} title={href} target="_blank" rel="noopener noreferrer">
        {children ?? href}
      </a>
    ) : (
      <span>{children}</span>
    ),
  img: ({ alt, src }) => <span className="muted">[Image, not loaded: {[alt, src].join(" ").trim()}]</span>,
  input: ({ checked }) => (
    <span role="img" aria-label={checked ? "Done" : "Not done"}>
      {checked ? "☑" : "☐"}
    </span>
  ),
  table: ({ children }) => (
    <div className="wide" tabIndex={0} role="group" aria-label="Table">
      <table>{children}</table>
    </div>
  ),
};

export const Markdown = memo(function Markdown({ text }: { text: string }): ReactNode {
  const isTame = useRehearsal(text);
  if (isTame === null) return <Loading>Formatting…</Loading>;
  if (!isTame) {
    return (
      <div className="stack tight">
        <p className="small muted">This is too long or too intricate to format, so it is shown as written.</p>
        <pre>{text}</pre>
      </div>
    );
  }
  return (
    <div className="markdown">
      <ReactMarkdown remarkPlugins={[remarkGfm]} components={COMPONENTS}>
        {text}
      </ReactMarkdown>
    </div>
  );
});
