import fc from 'fast-check';

/**
 * A type for each side, and unequal values in value order; NULL follows them. Two spellings of a value are one for
 * each side. `floats` gives the one float that tells the values apart, where there is one.
 */
export interface Kind {
  types: string[];
  values: (string | [string, string])[];
  floats?: number[];
}

const FLOATS = [-Infinity, 0, 1, 1 + 1.2e-12, 1 + 2.4e-12, 1.000006, 1e308, Infinity, NaN];
const floatKind = (types: string[], wrap: (float: string) => string): Kind => ({
  types,
  values: FLOATS.map((float) => [wrap(`'${float}'::double`), wrap(`'${float === 0 ? '-0.0' : float}'::double`)]),
  floats: FLOATS,
});

const FLOAT_KINDS = [
  floatKind(['double'], (float) => float),
  floatKind(['double[][]'], (float) => `[[], [null, ${float}], null]`),
  floatKind(['struct(a text, b double)', 'struct(b double, a text)'], (float) => `{a: 'x', b: ${float}}`),
  floatKind(['map(text, double)'], (float) => `map {'k': ${float}, 'j': null}`),
];
const EXACT_KINDS: Kind[] = [
  { types: ['smallint', 'uinteger'], values: ['0', '32767'] },
  { types: ['utinyint', 'usmallint'], values: ['0', '255'] },
  { types: ['float'], values: [`'-inf'`, ['0', `'-0.0'`], '0.5', `'nan'`], floats: [-Infinity, 0, 0.5, NaN] },
  { types: ['time_ns'], values: [`'00:00:00'`, `'00:00:00.000000001'`] },
  { types: ['timestamp_ms', 'timestamp_ns'], values: [`'1969-12-31 23:59:59.999'`, `'2026-01-01'`] },
  { types: ['timestamptz_ns'], values: [`'2026-01-01 00:00:00+00'`, `'2026-01-01 00:00:00.000000001+00'`] },
  { types: ['boolean'], values: ['false', 'true'] },
  { types: ['bigint'], values: ['-1', '0', '9007199254740992', '9007199254740993'] },
  { types: ['tinyint', 'ubigint'], values: ['0', '2', '10'] },
  { types: ['decimal(38,2)'], values: ['-0.01', '0', `'${'9'.repeat(36)}.98'`, `'${'9'.repeat(36)}.99'`] },
  { types: ['decimal(38,0)', 'decimal(38,30)'], values: ['-300', '-2', '0', '2', '10', '256'] },
  { types: ['text'], values: [`''`, `' '`, `'A'`, `'NULL'`, `'a'`, `'é'`] },
  { types: ['blob'], values: [`''`, `'\\x00'`, `'\\x00\\x00'`, `'\\xFF'`] },
  { types: ['uuid'], values: [`'${'0'.repeat(32)}'`, `'${'f'.repeat(32)}'`] },
  { types: ['time'], values: [`'00:00:00'`, `'00:00:00.000001'`] },
  { types: ['date', 'timestamp'], values: [`'0001-01-01'`, `'1969-12-31'`, `'9999-12-31'`] },
  { types: ['timestamp_ns'], values: [`'1969-12-31 23:59:59.999999999'`, `'1970-01-01'`] },
  { types: ['timestamptz'], values: [[`'2026-01-01 01:00:00+01'`, `'2026-01-01 00:00:00+00'`], `'2026-01-02'`] },
  { types: ['interval'], values: [`'23 hours'`, `'1 day'`, `'31 days'`, `'1 month'`] },
  { types: ['integer', 'text'], values: ['10', '2'] },
  { types: ['integer[]', 'bigint[]'], values: ['[]', '[0]', '[0, 0]', '[0, null]', '[null]'] },
  {
    types: ['struct(b int, a int)', 'struct(a int, b int)'],
    values: ['{a: 1, b: 2}', '{a: 2, b: 1}', '{a: null, b: null}'],
  },
  {
    types: ['map(text, int)'],
    values: ['map {}', [`map {'a': 1, 'b': 2}`, `map {'b': 2, 'a': 1}`], `map {'a': 2, 'b': 1}`, `map {'a': null}`],
  },
];

/** Each cell is an index into its kind's values. */
export type Row = number[];
export const NAMES = ['A', '__proto__', 'b "c"', 'd'];

const kindsOf = fc.array(fc.oneof(fc.constantFrom(...FLOAT_KINDS), fc.constantFrom(...EXACT_KINDS)), {
  minLength: 1,
  maxLength: NAMES.length,
});

export const scenarios = kindsOf.chain((kinds) => {
  const row = fc.tuple(...kinds.map((kind) => fc.nat(kind.values.length)));
  const edit = fc.constantFrom('keep', 'nudge', 'update', 'remove', 'add', 'copy');
  const edits = fc.array(fc.tuple(row, edit, fc.nat(kinds.length - 1), row), { maxLength: 25, size: 'max' });
  return fc.record({ edits, keyColumns: fc.integer({ min: 1, max: Math.min(2, kinds.length) }) }).map((drawn) => ({
    kinds,
    keyColumns: drawn.keyColumns,
    left: drawn.edits.flatMap(([before, name]) => (name === 'add' ? [] : [before])),
    right: drawn.edits.flatMap(([before, name, at, other]): Row[] => {
      const nudged = before.with(at, Math.max(0, before[at]! - 1));
      const edited = { keep: [before], nudge: [nudged], update: [before.with(at, other[at]!)] };
      return { ...edited, remove: [], add: [before], copy: [before, before] }[name];
    }),
  }));
});

export const quoted = (name: string) => `"${name.replaceAll('"', '""')}"`;

export function queryOf(kinds: Kind[], rows: Row[], side: 0 | 1, columns: string[]) {
  const cell = (kind: Kind, index: number) => {
    const value = kind.values[index] ?? 'null';
    return `(${typeof value === 'string' ? value : value[side]})::${kind.types[side] ?? kind.types[0]}`;
  };
  const tuples = [...rows, kinds.map(() => -1)].map(
    (row) => `(${kinds.map((kind, at) => cell(kind, row[at]!)).join()})`,
  );
  const names = kinds.map((_, at) => quoted(columns[at]!));
  return `select ${(side ? names.toReversed() : names).join()} from (values ${tuples.join()}) t(${names.join()}) limit ${rows.length}`;
}
