import type { Locator, Page } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";

import { button, expectAccessible, goTo, sees, signedIn } from "../support/browser";
import { Styx } from "../support/styx";
import { card, cells, charted, expectFigure } from "./figures";
import { HTML, link, raise, sleepwalk } from "./knowledge-world";
import { expectInert, list, pane, search } from "./reader";
import { importing, newest } from "./vault-golem";

let styx: Styx;
/** The address of the heir, and its state as the golem itself prints it. */
let bo: string, life: any;
beforeAll(async () => {
  styx = await Styx.start();
  await raise(styx);
  for (const [name, lead] of [
    ["abreast", 0],
    ["trailing", 2],
    ["lost", 50],
  ] as const)
    await sleepwalk(styx, name, lead);
  [bo, life] = [(await newest(styx, "bo", "grimoire_bundle")).golem, await styx.golem("bo", "life")];
});
afterAll(() => styx.stop());

const open = (view = "") => signedIn(styx, { at: `/knowledge/${bo}${view}` });
const turnTo = (page: Page, view: string) =>
  page.getByRole("navigation", { name: "Knowledge" }).getByRole("link", { name: view }).click();
const rows = (page: Page) => list(page).locator("[role=option] > p").allInnerTexts();
const share = (of: number) => `${Number((100 * of).toFixed(1))}%`;

async function command(page: Page, line: string) {
  await search(page, line);
  await page.keyboard.press("Enter");
}

/** As when the tab comes back in sight, which spares the wait for the next poll. */
const comeBack = (page: Page) => page.evaluate(() => document.dispatchEvent(new Event("visibilitychange")));

/** What the graph shows once it is at rest. */
async function picture(canvas: Locator) {
  await canvas.and(canvas.page().locator("[aria-busy=false]")).waitFor();
  return canvas.evaluate(async (it: HTMLCanvasElement) => {
    await new Promise((drawn) => requestAnimationFrame(() => requestAnimationFrame(drawn)));
    return it.toDataURL();
  });
}

test("the list shows how each golem stands, and leads to its Grimoire", async () => {
  const page = await signedIn(styx, { at: "/knowledge" });
  const row = (name: string) => page.getByRole("listitem", { name, exact: true });
  await sees(row("abreast").locator(".green"), "In step with its chain");
  await sees(row("trailing").locator(".amber"), "2 blocks behind");
  await sees(row("lost").locator(".red"), "Syncing, 50 blocks behind");
  await sees(row("ada"), "Dead");
  await sees(row("bo"), "1 patch to review");
  await expectAccessible(page);
  await row("ada").getByRole("link").click();
  await search(page, "mind");
  await sees(list(page), "Mind the gas");

  await goTo(page, "Golems");
  await card(page, "bo").getByRole("link", { name: "Knowledge" }).click();
  await sees(page, `Tick ${life.tick}`);
  await goTo(page, "Vault");
  await expect.poll(() => page.workers().length).toBe(0);
});

test("the Grimoire is filtered, sorted and searched, and its links leave a trail", async () => {
  const page = await open();
  await button(page, /^Warnings/).click();
  await expect
    .poll(() => list(page).locator(".badge:first-child").allInnerTexts())
    .toEqual(["Critical warning", "Medium warning", "Low warning", "High warning"]);

  await command(page, ":conf sure");
  await sees(page, ":conf takes low, medium or high.");
  await command(page, ":type episode");
  await page.getByLabel("Sort by").selectOption("pnl");
  for (const text of ["Remove liquidity", "eth usd 3245", "+$47.20", "Two ticks sooner"])
    await sees(pane(page), text);
  await pane(page).getByRole("img", { name: "Flashbulb memory" }).waitFor();
  await command(page, ":filter domain=Lending");
  expect(await page.getByLabel("Domain").inputValue()).toBe("lending");
  await sees(pane(page), "yield earned");
  await page.getByLabel("Status").selectOption("archived");
  await sees(page, "No entry matches");
  await button(page, "Clear filters").click();

  await button(page, /^Insights/).click();
  await page.getByLabel("Sort by").selectOption("score");
  await search(page, "rebalancing TENDS");
  await sees(pane(page), "episodes ended in fees earned");
  await pane(page).getByRole("img", { name: "Confidence history" }).waitFor();
  await expectAccessible(page);
  await pane(page)
    .getByRole("group", { name: "Drawn from", exact: true })
    .getByRole("button")
    .first()
    .click();
  await pane(page).locator(".episode").waitFor();
  await page.getByRole("navigation", { name: "Breadcrumbs" }).getByRole("button").click();
  await sees(pane(page), "episodes ended in fees earned");
});

test("the graph is searched, walked by keyboard, clicked, moved and filtered", async () => {
  const page = await open("/graph");
  const [canvas, inspector] = [
    page.getByRole("img", { name: "The causal graph" }),
    card(page, "Nodes and links"),
  ];
  await search(page, "volatility");
  await sees(inspector, "1 matching node");
  await button(inspector, "ETH volatility").press("Enter");
  await button(inspector, /^ETH volatility causes gas.high$/i).press("Enter");
  await expectFigure(inspector, "Weight", "90%");
  await expectAccessible(page);

  // What is chosen from the list comes to the middle, which is where a click goes.
  await button(inspector, "ETH volatility").click();
  await canvas.press("Escape");
  await sees(inspector, "1 matching node");
  await canvas.click();
  await inspector.getByRole("heading", { name: "ETH volatility", exact: true }).waitFor();

  const seen = new Set([await picture(canvas)]);
  for (const key of ["ArrowLeft", "+", "0"]) {
    await canvas.press(key);
    seen.add(await picture(canvas));
  }
  expect(seen.size).toBe(4);
  await command(page, ":domain none");
  await sees(page, "There is no causal link to show");
});

test("the playbook, dreams, feelings, clocks and patches are what the golem has", async () => {
  const page = await open("/playbook");
  const current = card(page, "Changes")
    .getByRole("listitem", { name: /^Version/ })
    .first();
  await sees(current.locator(".modified ins"), "under 3 USD");
  await sees(current.locator(".removed"), "Split evenly");
  await sees(current.locator(".added"), HTML);
  await expectInert(styx, page);
  await expectAccessible(page);

  // The marks that end the Curator's lines say "golem" too.
  await search(page, "golem");
  await sees(page, /^1 matching line$/);

  await turnTo(page, "Dreams");
  await expectFigure(page, "Sleep pressure", new RegExp(`^\\s*${life.sleep.pressure.toFixed(1)} of`));
  await page.getByRole("listitem", { name: `Dream ${life.sleep.cycles}`, exact: true }).waitFor();
  expect((await cells(card(page, "Hypotheses"))).length).toBe(1 + life.hypotheses.length);
  expect((await cells(card(page, "Threats"))).length).toBe(1 + life.threats.length);
  await expectAccessible(page);
  await card(page, "Threats").getByRole("table").getByRole("button").first().click();
  await expectFigure(page.getByRole("dialog"), "Id", /^[0-9a-f-]{36}$/);
  await page.keyboard.press("Escape");

  await turnTo(page, "Feel");
  expect((await charted(page, "Mood over time")).length).toBe(1 + life.moods.length);
  await card(page, "Mood")
    .getByRole("img", { name: /^Pleasure/ })
    .waitFor();
  await sees(card(page, "Mortality emotions"), "Stochastic dread");
  await button(page, /^Flashbulb/).click();
  await sees(list(page), "Closed the ETH/USDC position");
  await expectAccessible(page);

  await turnTo(page, "Mortality");
  await sees(page.getByRole("group", { name: "Vitality" }), share(life.mortality.vitality));
  await sees(page.getByRole("listitem", { name: "Generation 1" }), "Out of funds");
  await expectFigure(page, "Backup", /^Bundle \d+ of/);
  expect((await charted(page, "Cumulative P&L")).at(-1)![1]).toMatch(/^[+−]\$[\d,.]+$/);
  const sections = page.locator(".testament > details");
  await sees(sections, "A bolder one");
  expect(await sections.count()).toBe(9);
  for (const name of ["How I felt", "How my affairs stood", "My lineage"])
    await sections.getByText(name).click();
  await expectFigure(sections, "Ticks", "200");
  await expectAccessible(page);

  await turnTo(page, "Self");
  const { id } = life.self_memory.patches.find(({ status }: any) => status === "pending");
  for (const text of [`golem self accept ${id}`, "Say how sure I am."])
    await sees(card(page, "Waiting for you"), text);
  await sees(card(page, "Notes"), "Wait for fresh evidence");
  await expectAccessible(page);

  await styx.run("bo", "self", "accept", `${id}`);
  await styx.golem("bo", "sync");
  await comeBack(page);
  await sees(page, "No patch waits for your review.");

  // The Vault's reader has the same views of a state and of a dream journal.
  const read = async (type: string) =>
    page.goto(`${styx.relay.url}/#/vault/${(await newest(styx, "bo", type)).id}`);
  await read("golem_state");
  await sees(page.getByRole("listitem", { name: "Generation 1" }), "Out of funds");
  await sees(card(page, "Decided"), "Say how sure I am.");
  expect(await page.getByText("cannot be read").count()).toBe(0);
  await read("dream_journal");
  await page.getByRole("listitem", { name: `Dream ${life.sleep.cycles}`, exact: true }).waitFor();
});

test("a golem with no backup says so, and fills once it has one", async () => {
  await styx.init("newborn");
  const page = await signedIn(styx, { at: "/knowledge" });
  await page.getByRole("listitem").filter({ hasText: "No recent state" }).getByRole("link").click();
  await sees(page, "It has no backup to read");
  await styx.golem("newborn", "remember", "--local", "A first thought");
  await styx.golem("newborn", "sync");
  await comeBack(page);
  await search(page, "thought");
  await sees(pane(page), "A first thought");
  await turnTo(page, "Mortality");
  await sees(page, "It has recorded no state");
});

test("a sealed update, and a new bundle, leave the scroll, the selection and the graph where they were", async () => {
  const page = await open();
  await page.getByLabel("Sort by").selectOption("recency");
  for (let pages = 0; pages < 3; pages++) await list(page).press("PageDown");
  const selected = list(page).getByRole("option", { selected: true });
  const place = async () => [await selected.innerText(), (await selected.boundingBox())!.y];
  await expect.poll(() => selected.getAttribute("aria-posinset")).toBe("13");
  const before = await place();

  await importing(styx, "bo", [{ content: HTML }, { content: "Fresh news" }]);
  await styx.golem("bo", "sync");
  await expect.poll(() => selected.getAttribute("aria-posinset")).toBe("15");
  await expect.poll(place).toEqual(before);
  await list(page).press("Home");
  await expect.poll(() => rows(page)).toEqual(expect.arrayContaining([HTML, "Fresh news"]));
  await expectInert(styx, page);

  await turnTo(page, "Graph");
  const [canvas, inspector] = [
    page.getByRole("img", { name: "The causal graph" }),
    card(page, "Nodes and links"),
  ];
  await picture(canvas);
  await button(inspector, "ETH volatility").click();
  await importing(styx, "bo", [link("ETH volatility", "causes", "panic", 0.6, "swaps")]);
  await styx.golem("bo", "backup");
  await comeBack(page);
  await button(inspector, "ETH volatility causes panic").waitFor();
  await picture(canvas);
  await canvas.press("Escape");
  await canvas.click();
  await inspector.getByRole("heading", { name: "ETH volatility", exact: true }).waitFor();
  await expect.poll(() => page.workers().length).toBe(1);

  styx.relay.meddle = (asked, answer) =>
    asked.url.endsWith("/content") ? { ...answer, body: answer.body.subarray(0, -10) } : answer;
  await importing(styx, "bo", [link("ETH volatility", "causes", "calm", 0.6, "swaps")]);
  await styx.golem("bo", "sync");
  await comeBack(page);
  await sees(page, /Delta \d+ cannot be used/);
  styx.relay.behave();
  await button(page, "Try again").click();
  await button(inspector, "ETH volatility causes calm").waitFor();
});
