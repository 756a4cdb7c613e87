// Run by scripts/bench-portal. It prints its figures, and holds none to a limit.

import type { Page } from "playwright-core";
import { expect, test } from "vitest";

import { backUp, importing } from "../browser/vault-golem";
import { sees, signedIn } from "../support/browser";
import { Styx } from "../support/styx";

const ENTRIES = Number(process.env.STYX_TEST_ENTRIES ?? 100_000);
const FRAMES = 300;
const KINDS = ["insight", "episode", "heuristic", "warning"];

/** Forty words of a vocabulary of 20,000, the same at each run. */
function corpus() {
  let state = 1;
  const next = () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
  const word = () => Math.floor(2_000_000 + 7_919 * Math.floor(20_000 ** next())).toString(36);
  return Array.from({ length: ENTRIES }, (_, at) => ({
    content: `Lesson ${at}: ${Array.from({ length: 40 }, word).join(" ")}${at % 100 ? "" : " café"}`,
    kind: KINDS[at % KINDS.length],
    domain: word(),
    tags: [word(), word()],
    metadata: { block: at },
  }));
}

function report(work: string, figures: string) {
  process.stdout.write(`${work.padEnd(34)} ${figures}\n`);
}

/** From the keystroke until the count of matches is on the page. */
function timeSearch(page: Page, query: string) {
  return page.getByLabel("Search", { exact: true }).evaluate(async (input, query) => {
    const status = document.querySelector(".grimoire-side > [role=status]")!;
    const answered = new Promise((resolve) =>
      new MutationObserver(resolve).observe(status, { subtree: true, childList: true, characterData: true }),
    );
    const start = performance.now();
    Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value")!.set!.call(input, query);
    input.dispatchEvent(new Event("input", { bubbles: true }));
    await answered;
    return `${(performance.now() - start).toFixed(0)} ms, ${status.textContent}`;
  }, query);
}

/** `pixels` is how far each frame moves, and 0 takes the whole list in all the frames. */
async function timeScroll(page: Page, pixels: number) {
  const { times, blank } = await page.getByRole("listbox").evaluate(
    async (list, [pixels, frames]) => {
      const frame = () => new Promise<number>(requestAnimationFrame);
      const times = [];
      let [last, blank] = [await frame(), 0];
      while (times.length < frames) {
        list.scrollTop += pixels || list.scrollHeight / frames;
        const now = await frame();
        times.push(now - last);
        last = now;
        blank += Number(list.querySelector("[role=option] > .unseen") !== null);
      }
      return { times: times.sort((a, b) => a - b), blank };
    },
    [pixels, FRAMES],
  );
  const at = (share: number) => times[Math.ceil(share * FRAMES) - 1].toFixed(1);
  return `p50 ${at(0.5)} ms, p95 ${at(0.95)} ms, max ${at(1)} ms; rows awaited in ${blank} of ${FRAMES} frames`;
}

test("a large Grimoire", async ({ onTestFinished }) => {
  const styx = await Styx.start();
  onTestFinished(() => styx.stop());
  await styx.init("ada");
  await importing(styx, "ada", corpus());
  const bundle = await backUp(styx, "ada");
  report("bundle", `${ENTRIES} entries, ${(bundle.size / 1e6).toFixed(1)} MB sealed`);

  const page = await signedIn(styx, { at: "/vault" });
  const link = page.getByRole("link", { name: "Bundle 1 of ada" });
  await link.waitFor();
  const opening = await link.evaluate(async (link: HTMLElement) => {
    const start = performance.now();
    link.click();
    while (!document.querySelector("[role=option] p, [role=alert]"))
      await new Promise((wake) => setTimeout(wake, 10));
    return performance.now() - start;
  });
  expect(await page.getByRole("alert").allInnerTexts()).toEqual([]);
  report("open", `${(opening / 1000).toFixed(2)} s`);
  for (const query of ["CAFE lesson", "absent", ""])
    report(`search for "${query}"`, await timeSearch(page, query));
  report("scroll at 100 px a frame", await timeScroll(page, 100));
  report("drag from end to end", await timeScroll(page, 0));
  await sees(page.getByRole("listbox"), "Lesson 0:");
});
