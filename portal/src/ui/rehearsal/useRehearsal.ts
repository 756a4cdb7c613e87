// A few kilobytes of crafted Markdown take minutes to parse, in more ways than a rule could list, and the page's
// thread cannot be interrupted. A worker can, so it goes first.

import { useEffect, useState } from "react";

/** About the longest that the page then stands still. */
const DEADLINE_MS = 1_500;

/** Whether `text` is safe to format, or `null` until that is known. */
export function useRehearsal(text: string): boolean | null {
  const [verdict, setVerdict] = useState<{ text: string; isTame: boolean } | null>(null);
  useEffect(() => {
    const worker = new Worker(new URL("./worker.ts", import.meta.url), { type: "module" });
    let timer: ReturnType<typeof setTimeout> | undefined;
    const stop = () => {
      clearTimeout(timer);
      worker.terminate();
    };
    const settle = (isTame: boolean) => {
      stop();
      setVerdict({ text, isTame });
    };
    worker.addEventListener("error", () => settle(false));
    worker.addEventListener("message", ({ data }: MessageEvent<"begun" | boolean>) => {
      if (data === "begun") timer = setTimeout(() => settle(false), DEADLINE_MS);
      else settle(data);
    });
    worker.postMessage(text);
    return stop;
  }, [text]);
  return verdict?.text === text ? verdict.isTame : null;
}
