import { diffReport, exitCodeOfReport } from '#datasets';
import { DiffReport } from '#model';
import { caseNames, expectCase, readCase } from '../support/diff-cases.js';
import { describeShared, shared } from '../support/needs.js';

describeShared('the table diff cases', () => {
  test.each(caseNames())('%s', async (name) => {
    const spec = readCase(name);
    const report = await diffReport(spec.left, spec.right, spec.options);
    expectCase(report.tables[0]!, spec);
    expect(exitCodeOfReport(report)).toBe(spec.exit);
    expect(DiffReport.safeParse(report).error).toBeUndefined();
  });
});

describeShared('a file whose statistics are wrong', () => {
  test('is compared by its values', async () => {
    const path = shared('corpus/parquet/fixed_length_decimal_legacy.parquet');
    const { tables } = await diffReport(path, path, { key: ['value'] });
    expect(tables).toMatchObject([{ status: 'identical', rows: { unchanged: 24 }, warnings: [] }]);
  });
});
