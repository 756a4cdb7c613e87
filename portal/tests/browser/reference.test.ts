import { execFile } from "node:child_process";
import { promisify } from "node:util";
import type { Page } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";

import { button, expectAccessible, sees, visit } from "../support/browser";
import { Styx } from "../support/styx";

let styx: Styx;
beforeAll(async () => {
  styx = await Styx.start();
});
afterAll(() => styx.stop());

async function open(page: Page, method: string, path: string) {
  const endpoint = page.locator(
    `.api-endpoint:has(> summary > .badge:text-is("${method}") + code:text-is("${path}"))`,
  );
  await endpoint.locator("> summary").press("Enter");
  return endpoint;
}

test("every operation is there without signing in, and opens", async () => {
  const { paths } = await (await fetch(`${styx.relay.url}/openapi.json`)).json();
  const count = Object.values<object>(paths).flatMap(Object.keys).length;
  const page = await visit(styx, { at: "/api" });
  await sees(page, `${count} operations`);
  await page
    .locator(".api-endpoint > summary")
    .evaluateAll((all) => all.forEach((one) => (one as HTMLElement).click()));
  await expect.poll(() => page.locator(".api-endpoint pre").count()).toBe(count);
  expect(await page.locator("main").innerText()).not.toMatch(/undefined|\[object|`/);
  expect(await page.getByRole("link", { name: "openapi.json" }).getAttribute("href")).toBe(
    `${styx.relay.url}/openapi.json`,
  );
});

test("a search finds an operation, with who may call it and its schemas", async () => {
  const page = await visit(styx, { at: "/api" });
  await page.getByLabel("Search").fill("no such thing at all whatsoever");
  await button(page, "Show them all").click();
  await sees(page.getByRole("region", { name: "Lethe" }), "/v1/styx/lethe/query");
  await page.getByLabel("Search").fill("POST withdraw");
  await sees(page, /^3 operations$/);
  const withdraw = await open(page, "POST", "/v1/styx/withdrawals");
  await sees(withdraw, /^The owner's wallet only$/);
  await sees(withdraw, "Authorization: Bearer $STYX_TOKEN");
  await withdraw.getByText("6 fields").click();
  await sees(withdraw, "The same message again is the same withdrawal.");
  await sees(withdraw, "One of waiting, sending, cancelling, paid, cancelled");
  await sees(withdraw, "string or null");
  await expectAccessible(page);
});

test("a copied example runs", async () => {
  const page = await visit(styx, { at: "/api", permissions: ["clipboard-read", "clipboard-write"] });
  const info = await open(page, "GET", "/v1/styx/info");
  await button(info, "Copy the curl example").click();
  await button(info, "Copied").waitFor();
  const command = await page.evaluate(() => navigator.clipboard.readText());
  const { stdout } = await promisify(execFile)("sh", ["-c", command], { env: { PATH: process.env.PATH } });
  expect(JSON.parse(stdout).payments).toBe("sandbox");
});

test("a schema that holds itself opens a level at a time, and markup stays text", async () => {
  styx.relay.rewrite("/openapi.json", ({ components: { schemas } }) => {
    const parent = { $ref: "#/components/schemas/Balance", description: "<b>Bold</b> and `code`" };
    schemas.Balance = { type: "object", required: ["parent"], properties: { parent } };
  });
  const credit = await open(await visit(styx, { at: "/api" }), "GET", "/v1/styx/credit");
  await credit.getByText("1 field").last().click();
  await expect.poll(() => credit.getByText("<b>Bold</b> and code").count()).toBe(2);
});
