import { once } from 'node:events';
import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Page } from 'playwright-core';
import { tableDiffOf } from '#model';
import { barriersOf, describeInBrowser, visit } from '../support/browser.js';
import { caseNames, expectCase, readCase } from '../support/diff-cases.js';
import { tempFolder } from '../support/folders.js';
import { describeShared, projectRoot } from '../support/needs.js';
import { writeParquet } from '../support/parquet.js';

const PAGE = pathToFileURL(join(projectRoot, 'dist/pages/file-diff.html')).href;
const MARKUP = '<img src=x onerror=alert(1)>';
const folder = tempFolder();
const parquet = (name: string, query: string) => writeParquet(join(folder, name), query);
const button = (page: Page, name: string) => page.getByRole('button', { name, exact: true });
const result = (page: Page) => page.getByRole('region', { name: 'Result' });

async function choose(page: Page, left: string, right: string) {
  await page.getByLabel('Before file').setInputFiles(left);
  await page.getByLabel('After file').setInputFiles(right);
}

const tick = (page: Page, group: string, name: string) =>
  page.getByRole('group', { name: group }).getByRole('checkbox', { name, exact: true }).check();

async function exported(page: Page, format: string) {
  const [download] = await Promise.all([page.waitForEvent('download'), button(page, `Export ${format}`).click()]);
  return readFileSync(await download.path(), 'utf8');
}

describeInBrowser('the file diff', () => {
  test('compares two files from disk by keyboard, exports every row, and makes no request', async () => {
    const left = await parquet('a.parquet', `select i::int as id, 'old' as note, 1::int as n from range(300) t(i)`);
    const right = await parquet(
      'b.parquet',
      `select i::int as id, '${MARKUP}' as note, 1::bigint as n from range(1, 303) t(i)`,
    );
    const { page, requests, errors } = await visit(PAGE);
    await page.getByText('No byte leaves your browser.').waitFor();
    expect(await page.getByRole('link').count()).toBe(0);
    expect(await barriersOf(page)).toEqual([]);

    const chooser = page.waitForEvent('filechooser');
    await page.getByLabel('Before file').press('Space');
    await (await chooser).setFiles(left);
    await page.getByLabel('After file').setInputFiles(right);
    await page.getByText(/302\srows · 1\srow\sgroup · 3\scolumns/).waitFor();
    await page.getByText('Choose a key first').waitFor();
    expect(await button(page, 'Compare').isDisabled()).toBe(true);
    await page.getByRole('checkbox', { name: 'id', exact: true }).press('Space');
    await button(page, 'Compare').press('Enter');

    await result(page).waitFor();
    expect(await page.locator('.counts dd').allTextContents()).toEqual(['300 → 302', '299', '3', '1', '0']);
    expect(await page.locator('ins').first().textContent()).toBe(MARKUP);
    expect(await page.locator('main img').count()).toBe(0);
    expect(await result(page).textContent()).toContain('INTEGER → BIGINT');
    await page.locator('summary').click();
    expect(await barriersOf(page)).toEqual([]);

    expect(JSON.parse(await exported(page, 'JSON')).tables[0].samples.changed).toHaveLength(299);
    expect((await exported(page, 'CSV')).match(/^(changed|removed|added),\d+,/gm)).toHaveLength(303);
    await button(page, 'Swap').click();
    expect(await result(page).count()).toBe(0);
    await button(page, 'Compare').click();
    await page.getByText('302 → 300').waitFor();
    expect(requests.filter((url) => !/^(blob|data):/.test(url))).toEqual([PAGE]);
    expect(errors).toEqual([]);
  });

  test('takes two files in one drop, and gives an error and no result for damaged pages', async () => {
    const sound = readFileSync(await parquet('sound.parquet', 'select md5(i::text) as id from range(1000) t(i)'));
    const damaged = Buffer.from(sound).fill(0xff, 4, 200);
    const { page } = await visit(PAGE);
    const dataTransfer = await page.evaluateHandle(`(() => {
      const transfer = new DataTransfer();
      for (const [name, bytes] of Object.entries(${JSON.stringify({ sound: [...sound], damaged: [...damaged] })}))
        transfer.items.add(new File([new Uint8Array(bytes)], name + '.parquet'));
      return transfer;
    })()`);
    await page.getByLabel('Before file').dispatchEvent('drop', { dataTransfer });
    await tick(page, 'Key', 'id');
    await button(page, 'Compare').click();
    expect(await page.getByRole('alert').textContent()).toMatch(/^damaged.parquet is not a sound Parquet file/);
    expect(await result(page).count()).toBe(0);

    writeFileSync(join(folder, 'cut.parquet'), sound.subarray(0, 500));
    await page.getByLabel('After file').setInputFiles(join(folder, 'cut.parquet'));
    await page.getByText('cut.parquet is not a sound Parquet file: it has no footer').waitFor();
    expect(await barriersOf(page)).toEqual([]);
  });

  test('a tolerance that is not valid says so while it is folded away', async () => {
    const file = await parquet('one.parquet', 'select 1 as id');
    const { page } = await visit(PAGE);
    await choose(page, file, file);
    await tick(page, 'Key', 'id');
    await page.locator('summary').click();
    await page.getByLabel('Relative tolerance').fill('-1');
    await page.locator('summary').click();
    expect(await page.getByRole('alert').textContent()).toMatch(/^Relative tolerance of floats: .*0/);
    await button(page, 'Compare').click();
    await page.getByLabel('Relative tolerance').fill('0');
    expect([await page.getByRole('alert').count(), await result(page).count()]).toEqual([0, 0]);
  });

  test('starts at the limit and can be cancelled; one row past it, gives the command', async () => {
    const most = await parquet('most.parquet', 'select i::int as id from range(5000000) t(i)');
    const { page } = await visit(PAGE);
    await choose(page, most, most);
    await tick(page, 'Key', 'id');
    const started = page.waitForEvent('worker');
    await button(page, 'Compare').click();
    const ended = (await started).waitForEvent('close');
    await page.getByRole('progressbar').waitFor();
    await button(page, 'Cancel').click();
    await ended;
    await page.getByText('Cancelled.').waitFor();
    expect(await result(page).count()).toBe(0);

    await choose(page, most, await parquet('too many.parquet', 'select 1 as id from range(5000001)'));
    expect(await page.getByRole('alert').textContent()).toContain('has 5,000,001 rows, and the limit');
    await page.getByText("driftline diff most.parquet 'too many.parquet' --key id").waitFor();
    expect(await button(page, 'Compare').isDisabled()).toBe(true);
  });

  test('when served, links to the pipelines and asks the server for nothing more', async () => {
    const asked: unknown[] = [];
    const server = createServer(({ url }, response) => {
      asked.push(url);
      response.writeHead(200, { 'content-type': 'text/html', connection: 'close' }).end(readFileSync(new URL(PAGE)));
    });
    await once(server.listen(0, '127.0.0.1').unref(), 'listening');
    const { page } = await visit(`http://127.0.0.1:${(server.address() as AddressInfo).port}/file-diff.html`);
    expect(await page.getByRole('link', { name: 'Pipelines' }).getAttribute('href')).toBe('./');
    const file = await parquet('served.parquet', 'select 1 as id');
    await choose(page, file, file);
    await page.getByLabel('By position').check();
    await button(page, 'Compare').click();
    await result(page).getByText('Identical').waitFor();
    server.close();
    expect(asked).toEqual(['/file-diff.html']);
  });

  describeShared('the shared cases', () => {
    const isParquetFile = (path: string) => path.endsWith('.parquet') && statSync(path).isFile();

    // The form cannot name a missing key, nor every odd column, so the page's worker is given the options directly.
    test('each with two Parquet files and no filter passes in the worker', async () => {
      const { page } = await visit(PAGE);
      await page.evaluate(`{
        const post = Worker.prototype.postMessage;
        Worker.prototype.terminate = () => {};
        Worker.prototype.postMessage = function (message) { window.worker = this; post.call(this, message); };
      }`);
      await page.getByLabel('Before file').setInputFiles(await parquet('first.parquet', 'select 1 as id'));
      await page.getByText('first.parquet').waitFor();
      const cases = caseNames()
        .map((name) => ({ name, ...readCase(name) }))
        .filter(({ left, right, options }) => isParquetFile(left) && isParquetFile(right) && !options.where);
      const failures: Record<string, string> = {};
      for (const spec of cases) {
        const file = (path: string) =>
          `new File([new Uint8Array(${JSON.stringify([...readFileSync(path)])})], ${JSON.stringify(path)})`;
        const reply = await page.evaluate<string>(`new Promise((resolve) => {
          worker.onmessage = ({ data }) => data.step || resolve(JSON.stringify(data));
          const input = { left: ${file(spec.left)}, right: ${file(spec.right)}, options: ${JSON.stringify(spec.options)} };
          worker.postMessage({ job: 'compare', input });
        })`);
        const { result: diff, problem } = JSON.parse(reply);
        try {
          expectCase(diff ?? tableDiffOf({ name: spec.name, status: 'error', error: problem }), spec);
        } catch (error) {
          failures[spec.name] = (error as Error).message;
        }
      }
      expect(failures).toEqual({});
      expect(cases.length).toBeGreaterThanOrEqual(58);
    });
  });
});
