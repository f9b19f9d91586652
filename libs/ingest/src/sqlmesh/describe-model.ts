import { createHash } from 'node:crypto';
import type { RunNode } from '#model';
import { sqlmeshColumns, type SqlmeshDefinition, type SqlmeshModel } from '#sources';
import { renderQuery, VARIABLES } from './render-query.js';

/** A model's logic and settings. An external model and a seed are inputs, and have no logic. */
export function describeModel({ name, key, definition }: SqlmeshModel): RunNode {
  const { kind, query, owner, dialect } = definition;
  const node = { name, status: 'success' as const, key, owner: owner || undefined };
  if (kind.name === 'EXTERNAL' || kind.name === 'SEED') return node;
  const rendered = query ? renderQuery(query, definition) : undefined;
  return {
    ...node,
    sql: query ?? undefined,
    compiledSql: rendered?.compiledSql,
    executedSql: rendered?.executedSql,
    dialect: dialect || undefined,
    time: timeColumnOf(definition),
    config: configOf(definition, rendered?.isWhole ?? false),
  };
}

function timeColumnOf({ kind }: SqlmeshDefinition): string | undefined {
  const column: unknown = Object(kind['time_column']).column;
  return typeof column === 'string' ? sqlmeshColumns(column)?.[0] : undefined;
}

/** The settings of a kind that decide its rows. The others say how it is planned and run. */
const LOGIC = [
  'time_column',
  'lookback',
  'when_matched',
  'merge_filter',
  'columns',
  'updated_at_name',
  'invalidate_hard_deletes',
];

function configOf(definition: SqlmeshDefinition, isRendered: boolean): Record<string, unknown> {
  const { kind, columns, stamp, pre_statements: before, post_statements: after } = definition;
  const macros = [
    ...Object.entries(definition.python_env)
      .filter(([name, { is_metadata: isMetadata }]) => !isMetadata && !(isRendered && VARIABLES.includes(name)))
      .map(([name, { payload }]) => [name, digestOf(payload)]),
    ...Object.entries(definition.jinja_macros?.root_macros ?? {}).map(([name, macro]) => [name, digestOf(macro)]),
  ];
  const settings = {
    kind: kind.name,
    // Replays know a view, and a table that is merged by key, by these words.
    materialized: { VIEW: 'view', INCREMENTAL_BY_UNIQUE_KEY: 'incremental' }[kind.name],
    unique_key:
      Array.isArray(kind['unique_key']) && kind['unique_key'].flatMap((one: string) => sqlmeshColumns(one) ?? one),
    ...Object.fromEntries(LOGIC.map((name) => [name, kind[name]])),
    column_types: columns,
    stamp,
    pre_statements: before?.filter((statement) => !isRendered || !/^@DEF\b/i.test(statement)),
    post_statements: after,
    macros: macros.length > 0 && Object.fromEntries(macros),
  };
  return Object.fromEntries(Object.entries(settings).filter(([, given]) => given && [given].flat().length > 0));
}

const digestOf = (code: unknown): string => createHash('sha256').update(JSON.stringify(code)).digest('hex').slice(0, 8);
