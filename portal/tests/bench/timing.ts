// Timing a page from within it.

import type { Locator } from "playwright-core";

export const FRAMES = 300;

export function report(work: string, figures: string) {
  process.stdout.write(`${work.padEnd(34)} ${figures}\n`);
}

function spread(times: number[]) {
  const sorted = times.toSorted((a, b) => a - b);
  const at = (share: number) => sorted[Math.ceil(share * sorted.length) - 1].toFixed(1);
  return `p50 ${at(0.5)} ms, p95 ${at(0.95)} ms, max ${at(1)} ms`;
}

/** From a click on `control` until the page has what `selector` names. */
export function timeClick(control: Locator, selector: string) {
  return control.evaluate(async (control: HTMLElement, selector) => {
    const start = performance.now();
    control.click();
    while (!document.querySelector(selector)) await new Promise((wake) => setTimeout(wake, 10));
    return `${((performance.now() - start) / 1000).toFixed(2)} s`;
  }, selector);
}

/** The times between frames, for as long as `work` takes. */
export async function framesOf(within: Locator, work: () => Promise<unknown>) {
  const clock = await within.evaluateHandle(() => {
    const clock = { stamps: [] as number[], frame: 0 };
    const tick = (now: number) => {
      clock.stamps.push(now);
      clock.frame = requestAnimationFrame(tick);
    };
    clock.frame = requestAnimationFrame(tick);
    return clock;
  });
  await work();
  const times = await clock.evaluate(({ stamps, frame }) => {
    cancelAnimationFrame(frame);
    return stamps.slice(1).map((now, at) => now - stamps[at]);
  });
  return `${spread(times)}, of ${times.length} frames`;
}
