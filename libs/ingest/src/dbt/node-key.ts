import type { RunNode } from '#model';
import type { Manifest, Resource } from './artefacts.js';
import { textsOf, unquoted } from './node-config.js';
import { subjectsOf } from './test-results.js';

const COLUMN = /^(?:[\p{L}\p{N}_$]+|"[^"]+"|`[^`]+`)$/u;

/**
 * Gives the columns that identify a node's rows. A key that is declared or tested comes before `unique_key`, which may
 * name only the slice that an incremental model replaces.
 */
export function nodeKeys(manifest: Manifest): (node: Resource) => Pick<RunNode, 'key' | 'keyFrom'> {
  const tests = new Map<string, Resource[]>();
  for (const test of Object.values(manifest.nodes).filter(({ test_metadata }) => test_metadata)) {
    for (const id of subjectsOf(test, manifest)) tests.set(id, [...(tests.get(id) ?? []), test]);
  }

  return (node) => {
    const { config, constraints } = node;
    // A snapshot has a row for each version of its `unique_key`.
    if (node.resource_type === 'snapshot') {
      return { key: textsOf(Object(config?.snapshot_meta_column_names).dbt_scd_id ?? 'dbt_scd_id') };
    }
    const own = tests.get(node.unique_id) ?? [];
    // A test with a filter says nothing of the other rows.
    const testedBy = (name: string, argument: string): string[][] =>
      own
        .filter((test) => test.test_metadata?.name === name && !test.config?.where)
        .map((test) => columnsOf(test.test_metadata?.kwargs?.[argument]));
    const unique = testedBy('unique', 'column_name').sort((a, b) => String(a).localeCompare(String(b), 'en'));
    const required = new Set(testedBy('not_null', 'column_name').flat());
    const combinations = testedBy('unique_combination_of_columns', 'combination_of_columns');
    const incremental = columnsOf(config?.unique_key);
    const isIncremental = (key: string[]): boolean => spelt(key) === spelt(incremental);
    const idFirst = (keys: string[][]): string[][] => [
      ...keys.filter(([name = '']) => /(?:^|_)(?:id|key|sk)$/i.test(name)),
      ...keys,
    ];

    const declared = [
      columnsOf(constraints?.find(isPrimaryKey)?.columns),
      Object.entries(node.columns ?? {}).flatMap(([name, column]) =>
        column.constraints?.some(isPrimaryKey) ? name : [],
      ),
    ];
    const tested = [
      ...[...unique, ...combinations].filter(isIncremental),
      ...idFirst(unique.filter(([name = '']) => required.has(name))),
      ...combinations,
      ...idFirst(unique),
    ];
    const keys: Pick<RunNode, 'key' | 'keyFrom'>[] = [
      ...declared.map((key) => ({ key })),
      ...tested.map((key) => ({ key, keyFrom: 'test' as const })),
      { key: incremental, keyFrom: 'uniqueKey' },
      // dbt infers this from the same tests, and joins columns that are each unique by themselves.
      { key: own.length === 0 ? columnsOf(node.primary_key) : [], keyFrom: 'test' },
    ];
    return keys.find(({ key }) => key?.length) ?? { key: undefined };
  };
}

const isPrimaryKey = ({ type }: { type?: string | null }): boolean => type === 'primary_key';

const spelt = (key: string[]): string => key.toSorted().join().toLowerCase();

/** An expression names none. */
function columnsOf(setting: unknown): string[] {
  const names = textsOf(setting).flatMap((text) => text.split(',').map((name) => name.trim()));
  return names.every((name) => COLUMN.test(name)) ? names.map(unquoted) : [];
}
