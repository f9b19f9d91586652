import { AxeBuilder } from '@axe-core/playwright';
import { chromium, type Browser, type BrowserContextOptions, type Locator, type Page } from 'playwright-core';
import { describeIf } from './needs.js';

const executablePath = process.env.TEST_CHROMIUM;
let browser: Promise<Browser> | undefined;

afterEach(async () => {
  for (const context of (await browser)?.contexts() ?? []) await context.close();
});
afterAll(async () => (await browser)?.close());

export const describeInBrowser = (title: string, suite: () => void) =>
  describeIf(executablePath, 'Chromium', title, suite);

/** A new tab, until the test ends. It lists the URLs that it or its workers asked for, and the errors that it logged. */
export async function visit(url: string, options: BrowserContextOptions = {}) {
  browser ??= chromium.launch({ executablePath, args: ['--disable-quic'] });
  const context = await (await browser).newContext({ timezoneId: 'UTC', ...options });
  const [requests, errors]: [string[], string[]] = [[], []];
  context.on('request', (request) => requests.push(request.url()));
  context.setDefaultTimeout(20_000);
  const page = await context.newPage();
  page.on('pageerror', ({ message }) => errors.push(message));
  page.on('console', (message) => message.type() === 'error' && errors.push(message.text()));
  await page.goto(url);
  return { page, requests, errors };
}

/** Each way in which the page as it stands fails its readers: a serious axe finding, or a need to scroll sideways. */
export async function barriersOf(page: Page) {
  const barriers = [];
  for (const [colorScheme, width] of [
    ['light', 1280],
    ['dark', 375],
  ] as const) {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    const { violations } = await new AxeBuilder({ page }).analyze();
    for (const { id, impact, nodes } of violations)
      if (impact === 'serious' || impact === 'critical') barriers.push(`${colorScheme}: ${id}: ${nodes[0]!.html}`);
    if (await page.evaluate(`document.documentElement.scrollWidth > ${width}`)) barriers.push(`wider than ${width}`);
  }
  return barriers;
}

export const link = (part: Page | Locator, name: string | RegExp) => part.getByRole('link', { name }).first();
export const button = (part: Page | Locator, name: string | RegExp) => part.getByRole('button', { name }).first();

/** As when the reader comes back to the tab. */
export const readAgain = (page: Page) => page.evaluate("dispatchEvent(new Event('visibilitychange'))");

export async function textOf(part: Locator) {
  return (await part.innerText()).replaceAll(/\s+/g, ' ').trim();
}

/** Presses Tab until `target` has the focus, and then Enter. */
export async function pressByKeyboard(page: Page, target: Locator) {
  await target.waitFor();
  for (let presses = 0; !(await target.evaluate((element) => element.matches(':focus'))); presses++) {
    if (presses > 60) throw new Error('The keyboard does not reach it.');
    await page.keyboard.press('Tab');
  }
  await page.keyboard.press('Enter');
}
