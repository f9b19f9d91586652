import type { NodeStatus, RunNode } from '#model';
import {
  inputsOf,
  isEphemeral,
  isView,
  rawCodeOf,
  tableNameOf,
  type Artefacts,
  type Manifest,
  type Resource,
  type Result,
} from './artefacts.js';
import { stableCompiledSql } from './compiled-sql.js';
import { executedSqlOf } from './executed-sql.js';
import { exposuresByNode } from './exposures.js';
import { configOf, ownerOf } from './node-config.js';
import { nodeKeys } from './node-key.js';
import { subjectsOf, testsByNode } from './test-results.js';
import { driftlineMetaOf } from './node-meta.js';

export interface Tables {
  tableOf: (node: Resource) => string | undefined;
  /** Whether it is a view that can be queried only in dbt's own session. */
  isSessionView: (node: Resource) => boolean;
  /** Whether Driftline's config or the project's connection says where the node's table is. */
  isConfigured: (name: string, relation: string | undefined) => boolean;
}

const BUILT_TYPES = new Set(['model', 'seed', 'snapshot']);

/** Other commands, such as `compile` and `docs generate`, report success for nodes that they only compiled. */
const EXECUTING_COMMANDS = new Set(['build', 'run', 'seed', 'snapshot', 'test', 'retry', 'run-operation']);

const STATUSES = new Map<string | undefined, NodeStatus>([
  ['success', 'success'],
  ['warn', 'success'],
  ['error', 'failed'],
  ['fail', 'failed'],
  ['partial success', 'failed'],
]);

/** Such as `Runtime Error in model orders (models/orders.sql)`, or a hook's `… failed, error:`. The reason is on the next line. */
const ERROR_HEADING = /^(?:(?:\w+ Error(?: in \w+ \S+ \(.*\))?|\S+ failed, error:) *\r?\n\s*)+(?=\S)/;

/** The models, seeds and snapshots, the sources that they read or that failed a test, and whatever else failed. */
export function describeNodes(artefacts: Artefacts, tables: Tables): RunNode[] {
  const { manifest, results } = artefacts;
  const executed = results && EXECUTING_COMMANDS.has(results.args?.which ?? 'build') ? results.results : [];
  const resultsById = new Map(executed.map((result) => [result.unique_id, result]));
  const tests = testsByNode(manifest, executed);
  const exposures = exposuresByNode(manifest);
  const compiledSqlOf = stableCompiledSql(artefacts);
  const keyOf = nodeKeys(manifest);
  const statusOf = (id: string): NodeStatus => STATUSES.get(resultsById.get(id)?.status) ?? 'skipped';

  const built = Object.values(manifest.nodes).filter(({ resource_type }) => BUILT_TYPES.has(resource_type));
  const ran = built.filter(({ unique_id }) => statusOf(unique_id) !== 'skipped');
  const inlined = inlinedIn(ran, manifest);
  const used = new Set(built.flatMap(inputsOf));
  const sources = Object.values(manifest.sources).filter(
    ({ unique_id }) => used.has(unique_id) || tests.get(unique_id)?.some(({ status }) => status !== 'passed'),
  );

  // The warning that a table cannot be read would come on every run, and such a view's changes show in its readers.
  const passesThrough = (node: Resource): boolean =>
    used.has(node.unique_id) && tables.isSessionView(node) && !tables.isConfigured(node.unique_id, relationOf(node));
  const common = (node: Resource): Omit<RunNode, 'status'> => ({
    name: node.unique_id,
    dependsOn: inputsOf(node),
    relation: passesThrough(node) ? undefined : relationOf(node),
    table: tables.tableOf(node),
    owner: ownerOf(node, manifest),
    meta: driftlineMetaOf(node),
    tests: tests.get(node.unique_id),
    exposures: exposures.get(node.unique_id),
  });
  return [
    ...sources.map(common).map((source): RunNode => {
      const isReadable = source.table !== undefined || tables.isConfigured(source.name, source.relation);
      return { ...source, status: ran.length > 0 && isReadable ? 'success' : 'skipped' };
    }),
    ...built.map((node): RunNode => {
      const status = inlined.has(node) && !resultsById.has(node.unique_id) ? 'success' : statusOf(node.unique_id);
      const { execution_time: seconds, message } = resultsById.get(node.unique_id) ?? {};
      return {
        ...common(node),
        ...(status !== 'skipped' && { dependsOn: liveInputsOf(node, manifest, (id) => resultsById.has(id)) }),
        status,
        dialect: manifest.metadata.adapter_type ?? undefined,
        executedSql: executedSqlOf(node, manifest),
        sql: rawCodeOf(node) || undefined,
        compiledSql: compiledSqlOf(node, status !== 'skipped'),
        config: configOf(node),
        ...keyOf(node),
        durationMs: status !== 'skipped' && typeof seconds === 'number' ? Math.round(seconds * 1000) : undefined,
        error: status === 'failed' ? reasonIn(message) : undefined,
      };
    }),
    ...otherFailures(executed, manifest),
  ];
}

/** Hooks, operations, functions and tests of no node. They have no table, so they are nodes only when they fail. */
function otherFailures(results: Result[], manifest: Manifest): RunNode[] {
  return results.flatMap(({ unique_id: name, status, message }): RunNode[] => {
    const resource = manifest.nodes[name] ?? manifest.unit_tests[name];
    const isTold =
      resource &&
      (BUILT_TYPES.has(resource.resource_type) ||
        (resource.resource_type.endsWith('test') && subjectsOf(resource, manifest).length > 0));
    return STATUSES.get(status) === 'failed' && !isTold
      ? [{ name, status: 'failed', dependsOn: [], error: reasonIn(message) }]
      : [];
  });
}

const reasonIn = (message: Result['message']): string | undefined => message?.toString().replace(ERROR_HEADING, '');

/** The ephemeral models that ran as part of these nodes. dbt gives them no result, but changes pass through them. */
function inlinedIn(readers: Resource[], { nodes }: Manifest): Set<Resource> {
  const ephemeralInputsOf = (node: Resource): Resource[] =>
    inputsOf(node)
      .flatMap((id) => nodes[id] ?? [])
      .filter(isEphemeral);
  const inlined = new Set(readers.flatMap(ephemeralInputsOf));
  for (const node of inlined) for (const input of ephemeralInputsOf(node)) inlined.add(input);
  return inlined;
}

/** A view that the run did not select still shows its inputs as they are now, so a node that reads it reads them. */
function liveInputsOf(node: Resource, { nodes }: Manifest, isSelected: (id: string) => boolean): string[] {
  const inputs = new Set(inputsOf(node));
  for (const id of inputs) {
    const input = nodes[id];
    if (input && isView(input) && !isSelected(id)) for (const above of inputsOf(input)) inputs.add(above);
  }
  return [...inputs];
}

export function relationOf(node: Resource): string | undefined {
  if (isEphemeral(node)) return undefined;
  return node.relation_name || [node.database, node.schema, tableNameOf(node)].filter(Boolean).join('.');
}
