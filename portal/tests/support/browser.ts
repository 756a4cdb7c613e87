// Real Chromium, and what every visit must hold to.

import { existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import axe from "axe-core";
import { chromium, type Browser, type BrowserContextOptions, type Locator, type Page } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";

import type { Styx } from "./styx";
import type { TestWallet } from "./wallet";

const PHONE = { viewport: { width: 375, height: 740 }, hasTouch: true, isMobile: true };

let browser: Promise<Browser> | undefined;
afterAll(async () => (await browser)?.close());

function launch() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const found = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
    folders.map((folder) => join(folder, name)),
  );
  const executablePath = process.env.STYX_TEST_CHROMIUM ?? found.find(existsSync);
  if (!executablePath) throw new Error("Chromium is not on the PATH, and STYX_TEST_CHROMIUM is not set.");
  const args = [
    "--disable-gpu",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  ];
  return chromium.launch({ executablePath, args, chromiumSandbox: process.getuid?.() !== 0 });
}

interface Options extends BrowserContextOptions {
  wallet?: TestWallet;
  /** The route to start at, such as `/vault`. */
  at?: string;
  before?: (page: Page) => unknown;
}

/** Opens the portal in a new profile. The test fails if a script throws, the policy is broken or another host is asked. */
export async function visit(styx: Styx, { wallet, at = "/", before, ...options }: Options = {}) {
  browser ??= launch();
  const context = await (
    await browser
  ).newContext({ viewport: { width: 1280, height: 800 }, timezoneId: "UTC", ...options });
  context.setDefaultTimeout(Number(process.env.STYX_TEST_PATIENCE_MS ?? 90_000));
  const page = await context.newPage();
  const faults: string[] = [];
  page.on("pageerror", (error) => faults.push(String(error)));
  page.on("dialog", (dialog) => faults.push(`A script said: ${dialog.message()}`) && dialog.dismiss());
  page.on("console", (line) => /Content Security Policy/i.test(line.text()) && faults.push(line.text()));
  context.on(
    "request",
    (request) => new URL(request.url()).origin === styx.relay.url || faults.push(request.url()),
  );
  onTestFinished(async () => {
    styx.relay.behave();
    await context.close();
    expect(faults).toEqual([]);
  });
  await wallet?.install(page);
  await before?.(page);
  await page.goto(`${styx.relay.url}/#${at}`);
  return page;
}

export function button(within: Page | Locator, name: string | RegExp) {
  return within.getByRole("button", { name, exact: true });
}

/** Waits until the text is shown. */
export function sees(within: Page | Locator, text: string | RegExp) {
  return within.getByText(text).filter({ visible: true }).first().waitFor();
}

export function goTo(page: Page, section: string) {
  return page.getByRole("navigation", { name: "Sections" }).getByRole("link", { name: section }).click();
}

export async function typeSecret(page: Page, custody: "Private key" | "Recovery code", secret: string) {
  await button(page, custody).click();
  await page.getByRole("textbox", { name: custody }).fill(secret);
  await button(page, "Unlock").click();
}

/** A visit by the owner in `owner.key`, or by the wallet or recovery code that is given. */
export async function signedIn(styx: Styx, { code, ...options }: Options & { code?: string } = {}) {
  const page = await visit(styx, options);
  if (options.wallet) await button(page, "Test Wallet").click();
  else
    await (code ? typeSecret(page, "Recovery code", code) : typeSecret(page, "Private key", styx.ownerKey));
  await button(page, "Lock").waitFor();
  return page;
}

/** The file that a click on `control` saves. */
export async function saved(control: Locator) {
  const [download] = await Promise.all([control.page().waitForEvent("download"), control.click()]);
  return { name: download.suggestedFilename(), bytes: readFileSync(await download.path()) };
}

/** In light and dark, axe finds nothing serious; nor does the page scroll sideways on a phone. */
export async function expectAccessible(page: Page) {
  if (!(await page.evaluate(() => "axe" in window))) await page.evaluate(axe.source);
  const size = page.viewportSize()!;
  for (const [colorScheme, viewport] of [
    ["light", size],
    ["dark", PHONE.viewport],
  ] as const) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize(viewport);
    await page.locator(`html[data-theme=${colorScheme}]`).waitFor();
    // Describing what has passed, and sending that here, takes longer than the checks do.
    const violations = await page.evaluate<axe.Result[]>(
      async () => (await (window as any).axe.run({ preload: false, resultTypes: ["violations"] })).violations,
    );
    const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
    expect(serious.map(({ id, nodes }) => `${colorScheme}: ${id}: ${nodes[0].html}`)).toEqual([]);
    await expect
      .poll(() => page.evaluate(() => document.documentElement.scrollWidth))
      .toBeLessThanOrEqual(viewport.width);
  }
  await page.emulateMedia({ colorScheme: "light" });
  await page.setViewportSize(size);
}
