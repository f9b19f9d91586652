import { basename, parse } from 'node:path';
import { masksOf, nodeConfigOf, type Config } from '#config';
import { blameRows } from './blame-rows.js';
import type { Step, Timeline } from './timeline.js';
import { Engine, type EngineOptions } from '#engine';
import { nodesOfTable, snapshotsBefore, type Db, type History, type NodeRecord } from '#history';
import {
  DEFAULT_ENVIRONMENT,
  DriftlineError,
  maskedColumns,
  requireColumns,
  type BlameReport,
  type NodeConfig,
  type TablePin,
  type TableSettings,
} from '#model';
import { maskOf, withDeclaredMasks } from '#pipeline';
import { resolveLocation } from '#storage';
import { isNameOf, ownNameOf, pinTable, sourceOf, withoutCredentials, type StateColumn } from '#sources';
import { versionTimeline, snapshotTimeline } from './blame-timelines.js';

export interface BlameContext extends EngineOptions {
  config: Config;
  /** A table with versions needs none. */
  history?: History;
  /** Hears of each change of the table as it is reached, with the number of later ones. */
  onStep?: (done: number) => void;
}

export interface BlameRequest {
  where: string;
  key?: string[];
  mask?: string[];
  limit?: number;
  environment?: string;
}

const DEFAULT_LIMIT = 20;

/** The version or run that last changed each field of the rows that match. */
export async function blame(context: BlameContext, reference: string, request: BlameRequest): Promise<BlameReport> {
  const { config, history } = await withDeclaredMasks(context);
  const { where, limit = DEFAULT_LIMIT, environment = DEFAULT_ENVIRONMENT } = request;
  if (limit < 1) throw new DriftlineError('invalid_option', '--limit is 0, which would show no row. Give 1 or more.');
  return Engine.with(context, async (engine) => {
    const pin = await pinTable(engine, reference);
    const nodes = (await history?.read((db) => recordsOfTable(db, environment, pin.uri))) ?? [];
    const { timeline, latestColumns } = await timelineOf(engine, history, pin, nodes, environment);
    const { uri, columns } = timeline.state;
    requireColumns('mask', request.mask ?? [], [{ uri, columns: [...columns, ...latestColumns] }]);

    const settings = [...configured(config, pin), ...nodes.map((node) => node.settings)];
    const given = [request, ...settings].flatMap(({ mask = [] }) => mask);
    const own = [
      ...nodesNaming(config, pin),
      ...nodes.map(({ pipeline, name }) => nodeConfigOf(config, pipeline, name)),
    ];
    const inherited = own.length > 0 ? [...new Set(own)].flatMap((node) => masksOf(config, node)) : masksOf(config);
    const carried = nodes.flatMap((node) => ((node.carries ?? node.snapshot?.heirs) ? maskOf(config, node) : []));
    const named = new Set([
      ...given,
      ...maskedColumns([...given, ...inherited, ...carried], [...columns, ...latestColumns]),
    ]);
    // The config speaks of the latest version, in which a column may have another name.
    const ids = new Set(latestColumns.filter(({ name }) => named.has(name)).map(({ id }) => id));
    const mask = [...named, ...columns.filter(({ id }) => ids.has(id)).map(({ name }) => name)];
    const nameThen = (name: string): string => {
      const id = latestColumns.find((column) => column.name === name)?.id;
      return columns.find((column) => id !== undefined && column.id === id)?.name ?? name;
    };
    const key =
      request.key ?? settings.find((setting) => setting.key)?.key?.map(nameThen) ?? nodes[0]?.change?.groupedBy;
    async function* steps(): AsyncGenerator<Step> {
      let done = 0;
      for await (const step of timeline.steps()) {
        context.onStep?.(done++);
        yield step;
      }
    }
    const report = await blameRows(engine, { ...timeline, steps }, { where, key, mask, limit });
    return { ...report, table: pin.name ?? report.table };
  });
}

/** Newest first. A node's table may have moved when the node was renamed, and what it was before is its past too. */
async function recordsOfTable(db: Db, environment: string, uri: string, before = Infinity): Promise<NodeRecord[]> {
  const own = (await nodesOfTable(db, environment, uri)).filter(({ runPk }) => runPk < before);
  const oldest = own.at(-1);
  if (!oldest?.renames?.some(({ kind, at }) => kind === 'node' && at === oldest.startedAt)) return own;
  const [former] = await snapshotsBefore(db, oldest, 1);
  return former ? [...own, ...(await recordsOfTable(db, environment, former.pin.uri, oldest.runPk))] : own;
}

async function timelineOf(
  engine: Engine,
  history: History | undefined,
  pin: TablePin,
  nodes: NodeRecord[],
  environment: string,
): Promise<{ timeline: Timeline; latestColumns: StateColumn[] }> {
  const past = await sourceOf(pin).versions?.past(engine, pin);
  if (past) return { timeline: versionTimeline(pin, past, nodes), latestColumns: past.latestColumns };
  const recorded = nodes.filter((node) => node.snapshot);
  if (!history || recorded.length === 0) {
    throw new DriftlineError(
      'no_snapshots',
      `${pin.uri} is not a Delta or Iceberg table, and no run of the environment "${environment}" has a snapshot of it. ` +
        'Record its runs with "driftline check", or name their history with --store and --environment.',
    );
  }
  return { timeline: await snapshotTimeline(engine, history, pin, recorded), latestColumns: [] };
}

/** The config's nodes that name the table, then what it tells `diff` about a table of that name. */
function configured(config: Config, pin: TablePin): Pick<TableSettings, 'key' | 'mask'>[] {
  const [nodes, { diff }] = [nodesNaming(config, pin), config];
  const names =
    pin.table !== undefined ? [pin.table, `${pin.schema}.${pin.table}`] : [basename(pin.uri), parse(pin.uri).name];
  if (pin.name !== undefined) names.push(ownNameOf(pin.name));
  return [...nodes, ...Object.entries(diff.tables).flatMap(([name, options]) => (names.includes(name) ? options : []))];
}

function nodesNaming({ pipelines, folder }: Config, pin: TablePin): NodeConfig[] {
  return Object.values(pipelines)
    .flatMap((pipeline) => Object.values(pipeline.nodes))
    .filter(
      ({ table }) =>
        table &&
        (isNameOf(pin, table) || [withoutCredentials(table), resolveLocation(folder, table)].includes(pin.uri)),
    );
}
