// Reading the figures off a page.

import type { Locator, Page } from "playwright-core";
import { expect } from "vitest";

export function card(page: Page, name: string) {
  return page.getByRole("region", { name, exact: true });
}

/** Waits until the value under this label is the one given. */
export function expectFigure(within: Page | Locator, label: string, value: string | RegExp) {
  const shown = within.locator(`dt:text-matches("^${label}") + dd`);
  const poll = expect.poll(async () => (await shown.first().innerText()).trim(), { message: label });
  return typeof value === "string" ? poll.toBe(value) : poll.toMatch(value);
}

/** The cells of a table, its headings first. */
export async function cells(within: Locator) {
  await within.locator("table").waitFor();
  return within
    .locator("tr")
    .evaluateAll((rows) => rows.map((row) => [...row.children].map((cell) => cell.textContent!.trim())));
}

/** The table that goes with a chart. */
export async function charted(page: Page, name: string) {
  const chart = card(page, name);
  await chart.getByRole("img", { name }).waitFor();
  if ((await chart.locator("details[open]").count()) === 0) await chart.getByText("Show the figures").click();
  return cells(chart);
}
