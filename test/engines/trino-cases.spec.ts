import { diffTables } from '#diff';
import { Engine } from '#engine';
import { openTable, pinTable, typeColumns } from '#sources';
import { caseNames, expectCase, readCase } from '../support/diff-cases.js';
import { describeIf, describeShared } from '../support/needs.js';
import { copyToTrino, newTrinoSchema, trinoUrl } from '../support/trino.js';

/** The cases that cannot be written to Trino, and why. */
const NOT_HELD: Record<string, string> = {
  'all-null-columns': 'the type NULL',
  'decimal-60': 'the type DECIMAL(60,5)',
  'names-case-twins': 'the name "RATE"',
  'names-differ-by-case': 'the name',
  uint64: 'the type UBIGINT',
};
/** A table in Trino has no order of rows, so the engine refuses these by name. */
const REFUSED = ['position-across-files', 'position-shift'];
/** These are about files, and leave no two tables to write. */
const OF_FILES = ['key-from-datapackage', 'truncated-file'];

/** A case takes Trino some seconds to plan. These cover each way of pairing and comparing; `TEST_TRINO_CASES=all` runs all. */
const USUAL = [
  'decimals-option',
  'float-key',
  'map-order',
  'multiset-tolerance',
  'null-struct',
  'repeated-key-with-nulls',
  'retyped-by-value',
  'tolerance-nested',
  'where',
  'zoned-nanoseconds',
];

/** Each kind of sample costs a query, so they are taken only where a case has some. */
const optionsOf = (spec: any) => ({ ...(!spec.expect.samples && { samples: 0 }), ...spec.options });

describeIf(trinoUrl, 'Trino', 'on Trino', () => {
  describeShared('the shared cases', () => {
    let schema: string;
    beforeAll(async () => {
      schema = await newTrinoSchema();
    });

    const written = (name: string) =>
      Engine.with({}, async (engine) => {
        const spec = readCase(name);
        const open = async (path: string) => openTable(engine, await pinTable(engine, path));
        const [left, right] = [await open(spec.left), await open(spec.right)];
        return [
          await copyToTrino(engine, await typeColumns(engine, left, right.columns), schema),
          await copyToTrino(engine, await typeColumns(engine, right, left.columns), schema),
        ] as const;
      });

    const others = [...Object.keys(NOT_HELD), ...REFUSED, ...OF_FILES];
    const all = caseNames().filter((name) => !others.includes(name));
    test.each(process.env['TEST_TRINO_CASES'] === 'all' ? all : USUAL)('%s', async (name) => {
      const spec = readCase(name);
      expectCase(await diffTables(...(await written(name)), { ...optionsOf(spec), engine: 'trino' }), spec);
    });

    test.each(REFUSED)('%s is refused', async (name) => {
      const { error } = await diffTables(...(await written(name)), { ...readCase(name).options, engine: 'trino' });
      expect(error).toMatchObject({ code: 'unsupported_on_trino', message: expect.stringContaining('no order') });
    });

    test.each(Object.entries(NOT_HELD))('%s cannot be written', async (name, reason) => {
      await expect(written(name)).rejects.toThrow(reason);
    });
  });
});
