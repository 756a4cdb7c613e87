import { randomBytes } from "node:crypto";
import { writeFileSync } from "node:fs";
import type { Page } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";

import { button, expectAccessible, goTo, saved, sees, signedIn } from "../support/browser";
import { Styx } from "../support/styx";
import { expectInert, list, pane, search } from "./reader";
import { backUp, importing, newest, put } from "./vault-golem";

const HTML = `<script>alert(1)</script><img src="/lure" onerror="alert(2)"><iframe src="/lure"></iframe>`;
const AMOUNT = "115792089237316195423570985008687907853269984665640564039457584007913129639935";

let styx: Styx;
beforeAll(async () => {
  styx = await Styx.start();
  await styx.init("first");
});
afterAll(() => styx.stop());

const open = (entry: { id: string }) => signedIn(styx, { at: `/vault/${entry.id}` });
const move = (page: Page, entry: { id: string }) => page.goto(`${styx.relay.url}/#/vault/${entry.id}`);

test("thousands of entries are listed by a few rows, searched, and reached by keyboard", async () => {
  await styx.init("many");
  const filler = Array.from({ length: 3_000 }, (_, at) => ({
    content: `Lesson number ${at}.`,
    confidence: at / 3_000,
  }));
  const special = [{ content: "Crème brûlée", kind: "warning" }, { content: "夜明けはガス代が安い" }];
  await importing(styx, "many", [...filler, ...special]);
  const page = await open(await backUp(styx, "many"));
  await sees(list(page), "Lesson number 2999.");
  await list(page).press("End");
  await sees(pane(page), "Lesson number 0.");
  await list(page).press("ArrowUp");
  await sees(pane(page), "Lesson number 1.");
  expect(await list(page).getByRole("option").count()).toBeLessThan(30);

  for (const [query, found] of [
    ["BRULEE creme", "Crème"],
    ["ガス", "夜明け"],
    ["1234 lesson", "1234"],
  ]) {
    await search(page, query);
    await sees(pane(page), found);
    await sees(page, "1 of 3,002 entries");
  }
  await button(page, "Warnings 0").click();
  await sees(page, "No entry matches");
  await search(page, "");
  await sees(pane(page), "Crème");

  await goTo(page, "Vault");
  await expect.poll(() => page.workers().length).toBe(0);
});

test("a bundle takes its deltas, keeps every digit, and names a gap", async () => {
  await styx.init("dee");
  const [kept, lost] = ["00000000-0000-7000-8000-000000000001", "00000000-0000-7000-8000-000000000002"];
  await importing(styx, "dee", [
    { id: lost, content: "Soon forgotten" },
    `{"id": "${kept}", "content": "Draft", "kind": "warning", "warning": {"severity": "high"}, "metadata": {"wei": ${AMOUNT}}}`,
  ]);
  const bundle = await backUp(styx, "dee");
  await styx.golem("dee", "forget", lost);
  await styx.golem("dee", "sync");
  const delta = await newest(styx, "dee", "grimoire_delta");
  await styx.golem("dee", "edit", kept, "--content", "Corrected");
  await styx.golem("dee", "validate", kept, "confirmed");
  await styx.golem("dee", "sync");

  const page = await open(bundle);
  await button(page, "With 2 deltas").waitFor();
  for (const text of ["Corrected", AMOUNT, "Severity", "1 confirmed", "Edited by dee"])
    await sees(pane(page), text);
  expect(await list(page).getByRole("option").count()).toBe(1);
  await expectAccessible(page);
  await button(page, "Bundle alone").click();
  await sees(list(page), "Soon forgotten");
  await list(page).getByText("Draft").click();
  await sees(pane(page), "Draft");

  await move(page, delta);
  await sees(page, "1 forgotten entry");
  await styx.owner("delete", delta.id);
  await move(page, bundle);
  await sees(page, `Delta 2 builds on ${delta.id}, which is missing.`);
  await sees(list(page), "Corrected");

  await goTo(page, "Vault");
  await page.getByLabel("Type").selectOption("clade_batch");
  await page.getByRole("link", { name: "Clade batch 2 of dee" }).click();
  await sees(pane(page), "Corrected");
});

test("HTML in an entry, a playbook, a testament or a file shows as text", async () => {
  await styx.init("eve");
  const playbook = [
    "# Rules &amp; habits",
    HTML,
    "![chart](/lure.png) [run](javascript:alert(3)) [near](/lure) [data](data:text/html,x)",
    `[docs](${styx.relay.url}/docs)`,
    "- [x] Check gas",
    "| Pool | Limit |\n|---|--:|\n| Morpho | **93%** |",
  ];
  writeFileSync(styx.path("eve/PLAYBOOK.md"), playbook.join("\n\n"));
  await importing(styx, "eve", [
    { content: HTML, domain: HTML, tags: [HTML], confidence: 0.9, metadata: { [HTML]: HTML } },
  ]);
  const file = await put(styx, "eve", HTML);
  const page = await open(await backUp(styx, "eve"));
  await sees(pane(page), HTML);
  await expectInert(styx, page);

  await button(page, "Playbook").click();
  await page.getByRole("heading", { name: "Rules & habits" }).waitFor();
  await page.getByRole("cell", { name: "93%" }).waitFor();
  for (const text of [HTML, "Image, not loaded: chart /lure.png"]) await sees(page, text);
  const links = await page
    .locator(".markdown a")
    .evaluateAll((all: any[]) => all.map((a) => [a.href, a.rel]));
  expect(links).toEqual([[`${styx.relay.url}/docs`, "noopener noreferrer"]]);
  await expectInert(styx, page);
  await expectAccessible(page);
  await search(page, "morpho");
  await sees(page, "1 matching line");

  await styx.golem("eve", "die", "--cause", HTML, "--advice", "Mind the gas");
  await move(page, await newest(styx, "eve", "death_testament"));
  for (const text of ["The testament of eve", HTML, "Advice to my successor", "Mind the gas"])
    await sees(page, text);
  await expectInert(styx, page);
  await expectAccessible(page);

  await move(page, file);
  await sees(page.getByRole("region", { name: "Content" }), HTML);
  await expectInert(styx, page);

  await styx.init("heir", "--inherit", "eve");
  const inherited = await backUp(styx, "heir");
  await move(page, inherited);
  await search(page, "onerror");
  for (const text of ["76.5%, discounted from 90%", "Inherited, 1 generation back", "eve → heir"])
    await sees(page, text);
});

test("Markdown that would freeze the tab is shown as written", async () => {
  await styx.init("knot");
  writeFileSync(styx.path("knot/PLAYBOOK.md"), `${"- ".repeat(23)}a\n`.repeat(5_000));
  const page = await open(await backUp(styx, "knot", "playbook"));
  await sees(page, "too intricate to format");
  expect(await page.locator("main pre").innerText()).toContain("- - - a");
});

test("a file of many chunks downloads byte for byte", async () => {
  const bytes = Buffer.concat([randomBytes(1_200_000), Buffer.from("again and again ".repeat(300_000))]);
  const page = await open(await put(styx, "first", bytes));
  await sees(page, "There is no preview");
  expect((await saved(button(page, "Download"))).bytes.equals(bytes)).toBe(true);
});

test("a wrong key, damage, a forgery and a swap each say so, and show nothing", async () => {
  const [entry, other] = [await put(styx, "first", "Sealed words"), await put(styx, "first", "Other words")];
  const page = await open(other);
  let otherBytes: Buffer;
  styx.relay.meddle = (asked, answer) => {
    if (asked.url.endsWith("/content")) otherBytes = answer.body;
    return answer;
  };
  await saved(button(page, "Download"));
  const flip = (at: number) => (bytes: Buffer) =>
    Buffer.from(bytes.map((byte, place) => byte ^ Number(place === (at + bytes.length) % bytes.length)));
  const faults: [string, (bytes: Buffer) => Buffer][] = [
    ["Wrong key", flip(50)],
    ["Damaged", flip(170)],
    ["Damaged", (bytes) => bytes.subarray(0, -10)],
    ["Forged", flip(-10)],
    ["Swapped", () => otherBytes],
  ];
  const downloads: unknown[] = [];
  page.on("download", (download) => downloads.push(download));
  for (const [title, change] of faults) {
    await goTo(page, "Vault");
    await page.getByRole("table").waitFor();
    styx.relay.meddle = (asked, answer) =>
      asked.url.endsWith("/content") ? { ...answer, body: change(answer.body) } : answer;
    await move(page, entry);
    await page.getByRole("alert").getByText(title, { exact: true }).waitFor();
    await button(page, "Download").click();
    await page.getByRole("alert").nth(1).getByText(title, { exact: true }).waitFor();
    expect(await page.locator("main").innerText()).not.toContain("words");
  }
  expect(downloads).toEqual([]);

  styx.relay.behave();
  styx.sql(`UPDATE vault_entries SET blob_key = NULL, bytes = zeroblob(size) WHERE id = '${other.id}'`);
  await move(page, other);
  await sees(page, "the bytes that Styx holds are missing, or are not those that were stored");
  await page.locator(".badge", { hasText: "Damaged" }).waitFor();
  await expectAccessible(page);
});

test("an entry opens whose epoch and author are newer than the visit", async () => {
  const page = await signedIn(styx, { at: "/vault" });
  await page.getByLabel("Golem").getByRole("option", { name: "first" }).waitFor({ state: "attached" });
  await styx.init("brief");
  await styx.owner("revoke", "brief");
  await styx.init("late");
  const entry = await put(styx, "late", "Of the second epoch");
  // The list of golems would bring the roster along, and this is about doing without that.
  styx.relay.meddle = (asked, answer) => (asked.url === "/v1/styx/golems" ? null : answer);
  await move(page, entry);
  await sees(page, "Of the second epoch");
  expect(entry.epoch).toBe(2);
});
