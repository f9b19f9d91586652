import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describeInBrowser, visit } from '../support/browser.js';
import { tempFolder } from '../support/folders.js';
import { chart, deployTools, render } from '../support/helm.js';
import { describeIf } from '../support/needs.js';
import { serve } from '../support/server.js';

const LABELS: Record<string, string> = { pipeline: 'a/b &c', environment: 'eu+1', node: 'x#y=%' };

const dashboards = readdirSync(join(chart, 'dashboards')).map((file) =>
  JSON.parse(readFileSync(join(chart, 'dashboards', file), 'utf8')),
);

/** The panels that have a series or a row for each pipeline. */
const panels = dashboards
  .flatMap((dashboard) => dashboard.panels)
  .map((panel) => ({ ...panel, labels: /by \(([^)]*)\)/.exec(panel.targets?.[0].expr)?.[1]!.split(', ') ?? [] }))
  .filter(({ type, labels }) => type !== 'stat' && labels.includes('pipeline'));

/** Fills a panel's links in as Grafana does. A table has labels as fields, and a series on its field. */
function linksOf({ type, labels, fieldConfig }: any, address: string): string[] {
  const label =
    type === 'table' ? /\$\{__data\.fields\.(\w+):percentencode\}/g : /\$\{__field\.labels\.(\w+):percentencode\}/g;
  return fieldConfig.defaults.links.map(({ url }: { url: string }) =>
    url
      .replace('${address:raw}', address)
      .replaceAll(label, (whole, name) => (labels.includes(name) ? encodeURIComponent(LABELS[name]!) : whole)),
  );
}

test.each(panels)('"$title" links to the latest run', (panel) => {
  const { node, ...scope } = LABELS;
  const { hash } = new URL(linksOf(panel, 'https://d.example')[0]!);
  expect(Object.fromEntries(new URLSearchParams(hash.slice(1)))).toEqual({
    view: 'run',
    run: 'latest',
    ...scope,
    ...(panel.labels.includes('node') && { node }),
  });
});

describeInBrowser("the dashboards' links", () => {
  test('each open a page that shows the run', async () => {
    const server = await serve({ cwd: tempFolder() });
    const { node: name, ...scope } = LABELS;
    await server.call('/v1/runs?wait=60', { ...scope, id: 'night-7', nodes: [{ name, status: 'failed' }] });
    const links = new Set(panels.flatMap((panel) => linksOf(panel, server.url)));
    expect(links.size).toBe(3);
    for (const link of links) {
      const { page, errors } = await visit(link);
      await page.getByRole('main').getByText('night-7').first().waitFor();
      expect(errors).toEqual([]);
    }
  });
});

describeIf(deployTools, 'Helm and its fellow tools', 'the chart', () => {
  test('gives the dashboards its public URL', () => {
    const { data } = render({ dashboards: { enabled: true }, publicUrl: 'https://d.example/x/' })[
      'ConfigMap/driftline-dashboards'
    ];
    const address = { name: 'address', query: 'https://d.example/x', current: { value: 'https://d.example/x' } };
    expect(Object.values<string>(data).map((json) => JSON.parse(json).templating.list.at(-1))).toMatchObject([
      address,
      address,
    ]);
  });
});
