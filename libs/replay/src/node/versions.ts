import type { Engine } from '#engine';
import type { NodeSql } from '#logic';
import type { RunNode } from '#model';
import type { Table } from '#sources';
import type { EffectOptions } from '../effect.js';
import { notReplayed } from '../sandbox/not-replayed.js';
import type { When } from '../node-replay.js';

/** A node in one run. */
export interface NodeVersion {
  node: RunNode;
  /** The query to replay. */
  sql?: string;
  options: EffectOptions;
  /** Absent where it has no table. Versions with the same `stamp` have the same rows. */
  rows?: { columns: string[]; stamp?: string; open(engine: Engine): Promise<Table> };
}

export interface NodeVersions {
  now: NodeVersion;
  baseline?: NodeVersion;
}

/** The nodes of a run, by their present names. */
export type RunVersions = ReadonlyMap<string, NodeVersions>;

export function versionOf(run: RunVersions, name: string, when: When): NodeVersion {
  const version = run.get(name)?.[when];
  if (!version) throw notReplayed(`${name} is not in ${when === 'now' ? 'this run' : 'the baseline'}`);
  return version;
}

/** A node's query, and the present name of each input that it may read. The node itself is one of them. */
export function queryOf(run: RunVersions, name: string, when: When): NodeSql & { present: Map<string, string> } {
  const { node, sql } = versionOf(run, name, when);
  if (sql === undefined) throw notReplayed(`${name} has no SQL${when === 'now' ? '' : ' in the baseline'}`);
  const wanted = new Set([...(node.dependsOn ?? []), node.name]);
  const inputs = [...run].flatMap(([present, versions]) => {
    const input = versions[when] ?? versions.now;
    return wanted.has(input.node.name) ? [{ present, input }] : [];
  });
  // Odibi's SQL calls its only input `df`.
  const [only, second] = inputs.filter(({ present }) => present !== name);
  if (only && !second && !run.has('df')) {
    inputs.push({ ...only, input: { ...only.input, node: { name: 'df', status: 'success' } } });
  }
  return {
    sql,
    dialect: node.dialect ?? run.get(name)?.now.node.dialect,
    inputs: inputs.map(({ present, input: { node: one, rows } }) => ({
      node: one.name,
      relation: one.relation,
      table: one.table,
      columns: (run.get(present)?.now.rows ?? rows)?.columns,
    })),
    present: new Map(inputs.map(({ present, input }) => [input.node.name, present])),
  };
}
