import { useEffect } from "react";

import { preference } from "../ui/preferences";

export const idleMinutes = preference("idle", ["15", "5", "60"]);

const SIGNS_OF_LIFE = ["pointerdown", "pointermove", "keydown", "wheel"];
const CHECK_MS = 5_000;

/** Calls `lock` once the page has gone untouched for too long, or is left. */
export function useIdleLock(lock: (reason: string) => void, active: boolean): void {
  const minutes = Number(idleMinutes.use());
  useEffect(() => {
    if (!active) return;
    // Timers stand still while a machine sleeps, and only the wall clock does not. That one can be set back.
    const now = () => [Date.now(), performance.now()];
    let last = now();
    const isIdle = () => now().some((time, clock) => time - (last[clock] ?? 0) >= minutes * 60_000);
    const check = () => {
      if (isIdle()) lock(`The page locked after ${minutes} minutes without use.`);
    };
    const touch = () => {
      check();
      last = now();
    };
    const stop = new AbortController();
    const options = { signal: stop.signal, capture: true, passive: true };
    for (const event of SIGNS_OF_LIFE) addEventListener(event, touch, options);
    addEventListener("visibilitychange", check, options);
    // Otherwise Back could bring the page out of the browser's cache, keys and all.
    addEventListener("pagehide", () => lock("The page locked when you left it."), options);
    const timer = setInterval(check, CHECK_MS);
    return () => {
      stop.abort();
      clearInterval(timer);
    };
  }, [lock, active, minutes]);
}
