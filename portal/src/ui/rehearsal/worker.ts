// Formats Markdown for nobody. It says "begun", and then whether the result is small enough to lay out.

import "./document";

import type { ReactElement } from "react";
import format from "react-markdown";
import remarkGfm from "remark-gfm";

const MAX_ELEMENTS = 20_000;
/** React and the browser both walk a tree by recursion. */
const MAX_DEPTH = 100;

function sizeOf(node: unknown, depth: number): number {
  if (Array.isArray(node)) return node.reduce((sum: number, child) => sum + sizeOf(child, depth), 0);
  if (typeof node !== "object" || node === null) return 0;
  if (depth > MAX_DEPTH) return Infinity;
  return 1 + sizeOf((node as ReactElement<{ children?: unknown }>).props.children, depth + 1);
}

addEventListener("message", ({ data: text }: MessageEvent<string>) => {
  postMessage("begun");
  try {
    postMessage(sizeOf(format({ children: text, remarkPlugins: [remarkGfm] }), 0) <= MAX_ELEMENTS);
  } catch {
    postMessage(false);
  }
});
