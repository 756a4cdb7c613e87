// The views of open records, which the Vault's reader and the Knowledge section share.

import type { Page } from "playwright-core";
import { expect } from "vitest";

import type { Styx } from "../support/styx";

export const pane = (page: Page) => page.getByRole("region", { name: "Selected entry" });
export const list = (page: Page) => page.getByRole("listbox", { name: "Entries" });
export const search = (page: Page, text: string) =>
  page.getByRole("searchbox", { name: "Search" }).fill(text);

/** No markup in a user's text has become an element, or has asked for `/lure`. */
export async function expectInert(styx: Styx, page: Page) {
  expect(await page.locator("main :is(script, img, iframe)").count()).toBe(0);
  expect(styx.relay.asked.filter(({ url }) => url.includes("lure"))).toEqual([]);
}
