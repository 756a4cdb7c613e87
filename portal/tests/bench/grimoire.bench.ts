// Run by scripts/bench-portal. It prints its figures, and holds none to a limit.

import type { Locator, Page } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";

import { link } from "../browser/knowledge-world";
import { list } from "../browser/reader";
import { backUp, importing } from "../browser/vault-golem";
import { sees, signedIn } from "../support/browser";
import { seeded } from "../support/random";
import { Styx } from "../support/styx";
import { FRAMES, framesOf, report, timeClick } from "./timing";

const ENTRIES = Number(process.env.STYX_TEST_ENTRIES ?? 100_000);
const [NODES, LINKS] = [1_000, 2_000];
const KINDS = ["insight", "episode", "heuristic", "warning"];

/** Forty words of a vocabulary of 20,000, the same at each run. */
function corpus() {
  const next = seeded(1);
  const word = () => Math.floor(2_000_000 + 7_919 * Math.floor(20_000 ** next())).toString(36);
  return Array.from({ length: ENTRIES }, (_, at) => ({
    content: `Lesson ${at}: ${Array.from({ length: 40 }, word).join(" ")}${at % 100 ? "" : " café"}`,
    kind: KINDS[at % KINDS.length],
    domain: word(),
    tags: [word(), word()],
    metadata: { block: at },
  }));
}

/** Each node joins an earlier one, the earliest most often, and the other links join any two. */
function links() {
  const next = seeded(1);
  const pick = (below: number) => Math.floor(below * next() ** 2);
  return Array.from({ length: LINKS }, (_, at) => {
    const from = at + 1 < NODES ? at + 1 : pick(NODES);
    const to = at + 1 < NODES ? pick(from) : Math.floor(NODES * next());
    return link(`signal ${from}`, at % 5 ? "causes" : "inhibits", `signal ${to}`, next(), `field ${at}`);
  });
}

/** The list of golems, of which the only one has backed these up. */
async function knowing(entries: object[]) {
  const styx = await Styx.start();
  onTestFinished(() => styx.stop());
  await styx.init("ada");
  await importing(styx, "ada", entries);
  const bundle = await backUp(styx, "ada");
  report("bundle", `${entries.length} entries, ${(bundle.size / 1e6).toFixed(1)} MB sealed`);
  const page = await signedIn(styx, { at: "/knowledge" });
  report("open", await timeClick(page.getByRole("link", { name: "ada" }), "[role=option] p, [role=alert]"));
  expect(await page.getByRole("alert").allInnerTexts()).toEqual([]);
  return { styx, page };
}

/** From the keystroke until the count of matches is on the page, with any debounce. */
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
  let blank = 0;
  const frames = await framesOf(list(page), async () => {
    blank = await list(page).evaluate(
      async (list, [pixels, frames]) => {
        let blank = 0;
        for (let frame = 0; frame < frames; frame++) {
          list.scrollTop += pixels || list.scrollHeight / frames;
          await new Promise(requestAnimationFrame);
          blank += Number(list.querySelector("[role=option] > .unseen") !== null);
        }
        return blank;
      },
      [pixels, FRAMES],
    );
  });
  return `${frames}; rows awaited in ${blank}`;
}

/** Turns the wheel over the graph, or drags it, once in each frame. */
function timeMoves(canvas: Locator, how: "zoom" | "pan") {
  const move = (canvas: HTMLElement, [how, frames]: [string, number]) => {
    const { x, y, width, height } = canvas.getBoundingClientRect();
    const middle = { clientX: x + width / 2, clientY: y + height / 2, bubbles: true, view: window };
    return (async () => {
      if (how === "pan") canvas.dispatchEvent(new MouseEvent("mousedown", middle));
      for (let frame = 0; frame < frames; frame++) {
        const swing = Math.sin((2 * Math.PI * frame) / frames);
        canvas.dispatchEvent(
          how === "pan"
            ? new MouseEvent("mousemove", { ...middle, clientX: middle.clientX + 150 * swing })
            : new WheelEvent("wheel", { ...middle, deltaY: -16 * swing }),
        );
        await new Promise(requestAnimationFrame);
      }
      canvas.dispatchEvent(new MouseEvent("mouseup", middle));
    })();
  };
  return framesOf(canvas, () => canvas.evaluate(move, [how, FRAMES] as [string, number]));
}

test("a large Grimoire", async () => {
  const { styx, page } = await knowing(corpus());
  for (const query of ["CAFE", "le", "absent", "lesson", "cafe 77700", ""])
    report(`search for "${query}"`, await timeSearch(page, query));
  const box = page.getByLabel("Search", { exact: true });
  // Slower than the debounce, so that each key starts a search.
  report("type", await framesOf(box, () => box.pressSequentially("lesson lessons les", { delay: 170 })));
  await box.clear();
  report("scroll at 100 px a frame", await timeScroll(page, 100));
  report("drag from end to end", await timeScroll(page, 0));

  await styx.golem("ada", "remember", "One more");
  await styx.golem("ada", "sync");
  const count = `${(ENTRIES + 1).toLocaleString("en")} entries`;
  report("await and apply a delta", await framesOf(box, () => sees(page, count)));
});

test("a large graph", async () => {
  const { page } = await knowing(links());
  const [tab, canvas] = [page.getByRole("link", { name: "Graph" }), page.locator("canvas")];
  const frames = await framesOf(tab, async () =>
    report("lay out", await timeClick(tab, "canvas[aria-busy=false]")),
  );
  report("a frame, meanwhile", frames);
  report("graph", await page.getByRole("status").filter({ hasText: "nodes and" }).innerText());
  report("pan, with all in sight", await timeMoves(canvas, "pan"));
  report("zoom in and out", await timeMoves(canvas, "zoom"));
});
