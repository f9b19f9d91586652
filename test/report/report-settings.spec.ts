import { join } from 'node:path';
import { diffReport } from '#datasets';
import type { DiffOptions } from '#model';
import { diffReportMarkdown, diffReportRecords, diffReportText, paintFor, runDiffMarkdown, runDiffText } from '#report';
import { tempFolder } from '../support/folders.js';
import { writeParquet } from '../support/parquet.js';
import { newProject, orders } from '../support/project.js';

const paint = paintFor(false);
const DEFAULTS = 'Tolerance: rtol 1e-12 (1e-6 in single precision), atol 1e-12';
const folder = tempFolder();
const [left, right] = [join(folder, 'left.parquet'), join(folder, 'right.parquet')];

beforeAll(async () => {
  const table = (tiny: number, large: number) =>
    `select i as id, 'x' as note, (i + 0.5)::double * ${tiny}::double as tiny, [tiny] as nested,
       (i + 0.5)::double * case i when 7 then ${large} else ${tiny} end::double as mixed from range(10) t(i)`;
  await writeParquet(left, table(1, 1));
  await writeParquet(right, table(1 + 3e-9, 2));
});

test.each<[DiffOptions, string]>([
  [{}, `Filter: none. Excluded columns: none. ${DEFAULTS}.`],
  [
    { where: 'id = 1', exclude: ['note'], rtol: 0.01, tolerance: { mixed: 5 } },
    'Filter: id = 1. Excluded columns: note. Tolerance: rtol 0.01, atol 1e-12; mixed within 5.',
  ],
  [{ decimals: 2 }, 'Tolerance: rounded to 2 decimals.'],
  [{ metadataOnly: true, exclude: ['note'] }, 'Excluded columns: note. Tolerance: none, as no rows were compared.'],
])('every format of a diff with %j states it', async (options, text) => {
  const report = await diffReport(left, right, options);
  expect(diffReportText(report, paint).join('\n')).toContain(text);
  expect(diffReportMarkdown(report)).toContain(text);
  expect(diffReportRecords(report).join('\n')).toContain(text);
});

test('a column whose changes are all tiny gets the --rtol that forgives them', async () => {
  const report = await diffReport(left, right, { key: ['id'] });
  expect(report.tables[0]!.rows!.forgivingRtol).toEqual({ tiny: 1e-8, nested: 1e-8 });
  for (const text of [
    diffReportText(report, paint).join(),
    diffReportMarkdown(report),
    diffReportRecords(report).join(),
  ])
    expect(text).toContain('The changes in tiny are all tiny: --rtol 1e-8 would forgive them.');
  const forgiven = await diffReport(left, right, { key: ['id'], rtol: 1e-8 });
  expect(forgiven.tables[0]!.rows!.changedByColumn).toEqual({ mixed: 1 });
});

test("a run's report states each node's settings, and claims none that were not recorded", async () => {
  const { run } = await newProject('', { pipelines: { shop: { nodes: { b: { exclude: ['price'] } } } } });
  await run({ a: orders(5), b: orders(5) });
  const report = await run({ a: orders(5), b: orders(5, 2) });
  const texts = () => [runDiffText(report, paint).join('\n'), runDiffMarkdown(report)];
  for (const text of texts()) {
    expect(text).toContain(`a: Filter: none. Excluded columns: none. ${DEFAULTS}.`);
    expect(text).toContain(`b: Filter: none. Excluded columns: price. ${DEFAULTS}.`);
  }
  for (const { table } of report.nodes) delete table!.settings;
  for (const text of texts()) {
    expect(text).toContain('were not recorded');
    expect(text).not.toContain('1e-12');
  }
});
