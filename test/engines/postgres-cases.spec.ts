import { diffTables } from '#diff';
import { caseTables } from '../support/case-tables.js';
import { newPostgresDatabase, onServer, postgresUrl } from '../support/databases.js';
import { caseNames, expectCase, readCase } from '../support/diff-cases.js';
import { describeIf, describeShared } from '../support/needs.js';
import { loading, sameDiff } from '../support/postgres-tables.js';
import { queryTables } from '../support/query-tables.js';

/** What PostgreSQL has no type for. */
const NOT_HELD: Record<string, string> = {
  'list-boundaries': 'BIGINT[][]',
  'map-order': 'MAP',
  nanoseconds: 'nanoseconds',
  'null-struct': 'STRUCT',
  'retyped-by-value': 'nanoseconds',
  'struct-field-order': 'STRUCT',
  'text-is-exact': 'U+0000',
  'tolerance-nested': 'STRUCT',
  'zoned-nanoseconds': 'nanoseconds',
};
/** What its engine refuses by name. */
const REFUSED: Record<string, string> = { 'position-across-files': 'position', 'position-shift': 'position' };
/** These are about files, and leave no two tables to load. */
const OF_FILES = ['truncated-file', 'key-from-datapackage'];

describeIf(postgresUrl, 'PostgreSQL', 'inside PostgreSQL', () => {
  describeShared('the table diff cases', () => {
    const { engine } = queryTables();
    let url: string;
    beforeAll(async () => {
      url = await newPostgresDatabase();
    });

    async function load(name: string): Promise<[string, string]> {
      const { left, right } = readCase(name);
      const [before, after] = await caseTables(engine(), [left, right]);
      await onServer(loading(`"${name} l"`, before!) + loading(`"${name} r"`, after!), url);
      return [`${url}#"${name} l"`, `${url}#"${name} r"`];
    }

    const others = [...OF_FILES, ...Object.keys({ ...NOT_HELD, ...REFUSED })];
    test.each(caseNames().filter((name) => !others.includes(name)))('%s', async (name) => {
      const spec = readCase(name);
      expectCase(await sameDiff(...(await load(name)), spec.options), spec);
    });

    test.each(Object.entries(NOT_HELD))('%s cannot be loaded, for %s', async (name, what) => {
      await expect(load(name)).rejects.toThrow(`cannot hold ${what}`);
    });

    test.each(Object.entries(REFUSED))('%s is refused, for %s', async (name, what) => {
      const { error } = await diffTables(...(await load(name)), { ...readCase(name).options, engine: 'postgres' });
      expect(error).toEqual({ code: 'unsupported_on_postgres', message: expect.stringContaining(what) });
    });
  });
});
