import type { Lineage } from '#causes';
import type { Engine } from '#engine';
import { formatNumber, type EditProof, type Effect } from '#model';
import {
  couldGive,
  measureEffect,
  notReplayed,
  readEdit,
  reasonOf,
  ReplayedNode,
  replayEdit,
  RunTables,
} from '#replay';
import type { Extent, NodeVersion, RunVersions, Sandbox } from '#replay';
import { withRows, type Table } from '#sources';
import { hasOtherEdit, type Edit } from './edits.js';
import type { Pair, Version } from './pairs.js';
import { openVersion, type Tables } from './tables.js';

export interface Stage {
  graph: Lineage<Pair>;
  tables: Tables;
  edits: ReadonlyMap<string, Edit>;
  maxRows: number;
  /** Or why there is none. */
  sandbox: Sandbox | string;
}

/**
 * Runs the project's SQL on the inputs that the branch read, with some edits and without. The two results can then
 * differ only by those edits. A method that cannot answer throws an error for `reasonOf`.
 */
export class Replays {
  /** The nodes whose rows depend on which edits are made. They go into a replay as their SQL, and all others as tables. */
  readonly affected = new Set<Pair>();
  private readonly opened = new Map<Table, Promise<Table>>();
  private readonly checks = new Map<Pair, Promise<Extent>>();
  /** The branch as it was built, with production as its baseline. */
  private readonly asBuilt: RunVersions;
  private builtTables?: RunTables;

  constructor(private readonly stage: Stage) {
    this.asBuilt = this.versions((pair) => ({
      now: this.version(pair, 'new', this.rowsOf(standingOf(pair))),
      baseline: pair.base && this.version(pair, 'old', this.rowsOf(pair.base)),
    }));
  }

  /** What a node's own edit does, with every other edit made. Short of a replay, what the parser can tell. */
  async ofEdit(pair: Pair, isBuilt: boolean): Promise<EditProof> {
    try {
      const extent = await this.check(pair);
      if (hasOtherEdit(pair)) {
        if (!isBuilt) throw notReplayed('its config changed, which only a build shows');
        await this.built(pair).check('baseline');
      }
      return await replayEdit(isBuilt ? this.built(pair) : await this.undoing(pair, [pair.name]), extent);
    } catch (error) {
      return this.read(pair, reasonOf(error));
    }
  }

  read({ name }: Pair, reason: string): Promise<EditProof> {
    return readEdit(this.asBuilt, name, reason).catch(() => ({ basis: 'none', reason }) as const);
  }

  /** What some edits, at or above a node, do to it. */
  async ofEdits(pair: Pair, edits: Iterable<string>, leftOut: string[]): Promise<Effect> {
    const node = await this.undoing(pair, edits);
    const [old, now] = [await node.rerun('baseline', { when: () => 'baseline' }), await node.replay('now')];
    if (old.result.rows + now.rows === 0) throw notReplayed('its SQL gave no rows to compare');
    const options = node.without(leftOut);
    const effect = await measureEffect(node.sandbox.engine, old.result, now, options);
    const isByOrder = await couldGive(node.sandbox, old, now, effect, options);
    if (isByOrder === 'unknown') throw notReplayed("most of its rows depend on the order of its inputs' rows");
    return isByOrder ? { ...effect, added: 0, removed: 0, changed: 0, columns: [] } : effect;
  }

  /** How production's table would change with no edit at all, if it were built on the branch's inputs. */
  async ofInputs(pair: Pair): Promise<Effect> {
    const node = await this.undoing(pair, this.stage.edits.keys());
    const { engine } = node.sandbox;
    const real = await this.rowsOf(pair.base)?.open(engine);
    if (!real) throw notReplayed('production has no table of it');
    const result = await node.replay('baseline', { when: () => 'baseline' });
    const effect = await measureEffect(engine, real, result, node.without(this.stage.tables.traitsOf(pair).clock));
    // DuckDB gives other types than the database that built the table.
    return { ...effect, retypedColumns: undefined };
  }

  /** The node with every edit made as `now`, and with these undone as `baseline`. */
  private async undoing(target: Pair, edits: Iterable<string>): Promise<ReplayedNode> {
    const { graph } = this.stage;
    const undone = new Set(edits);
    const isSeed = (pair: Pair): boolean =>
      this.stage.edits.get(pair.name)?.kind === 'rows' && pair.dependsOn.length === 0;
    const runsAgain = (pair: Pair): boolean => this.affected.has(pair) && !isSeed(pair);
    const hasRows = (pair: Pair): boolean => this.asBuilt.get(pair.name)?.now.rows !== undefined;
    const above = graph.above(target, (_, reader) => reader === target || runsAgain(reader) || !hasRows(reader));
    for (const pair of [...above.filter((one) => runsAgain(one) && hasRows(one)), target]) {
      const extent = await this.check(pair);
      if (extent === 'batch' || (await this.built(pair).readsItself('now')))
        throw notReplayed(`${pair.name} adds to its own table`);
      if (undone.has(pair.name) && hasOtherEdit(pair)) await this.built(pair).check('baseline');
    }
    const seed = above.find((pair) => isSeed(pair) && pair.standing === pair.base);
    if (seed) throw notReplayed(`${seed.name} was not built`);

    const run = this.versions((pair) => {
      const isUndone = undone.has(pair.name) && pair.base !== undefined;
      const rows = runsAgain(pair) && pair !== target ? undefined : this.asBuilt.get(pair.name)?.now.rows;
      return {
        now: this.version(pair, 'new', rows),
        baseline: this.version(
          pair,
          isUndone ? 'old' : 'new',
          isUndone && isSeed(pair) ? this.rowsOf(pair.base) : rows,
        ),
      };
    });
    return new ReplayedNode(new RunTables(this.sandbox(), run), target.name);
  }

  /** Throws unless a replay gives a table that was really built: the branch's, or else production's. */
  private check(pair: Pair): Promise<Extent> {
    const when = pair.branch?.node.status === 'success' ? 'now' : 'baseline';
    const checking = this.checks.get(pair) ?? Promise.resolve().then(() => this.built(pair).check(when));
    this.checks.set(pair, checking);
    return checking;
  }

  private built({ name }: Pair): ReplayedNode {
    this.builtTables ??= new RunTables(this.sandbox(), this.asBuilt);
    return new ReplayedNode(this.builtTables, name);
  }

  private sandbox(): Sandbox {
    const { sandbox } = this.stage;
    if (typeof sandbox === 'string') throw notReplayed(sandbox);
    return sandbox;
  }

  private versions(of: (pair: Pair) => { now: NodeVersion; baseline?: NodeVersion }): RunVersions {
    return new Map(this.stage.graph.nodes.map((pair) => [pair.name, of(pair)]));
  }

  private version(pair: Pair, which: 'old' | 'new', rows: NodeVersion['rows']): NodeVersion {
    const { base, latest } = pair;
    const own = which === 'old' ? (base ?? latest) : latest;
    // Logic that was not edited serves for the side that did not compile it.
    const { node, sql } =
      own.sql === undefined && !this.stage.edits.has(pair.name) ? (own === base ? latest : (base ?? own)) : own;
    const { key, exclude, mask, rtol, atol, decimals, tolerance } = this.stage.tables.traitsOf(pair).options;
    const options = { key, exclude, mask, rtol, atol, decimals, tolerance };
    return { node: { ...node, status: 'success' }, sql, options, rows };
  }

  private rowsOf(version: Version | undefined): NodeVersion['rows'] {
    const { tables, maxRows } = this.stage;
    const table = tables.tableOf(version);
    if (!version || !table) return undefined;
    const copy = async (engine: Engine): Promise<Table> => {
      const counted = table.rows > maxRows ? table : await openVersion(engine, version, true);
      if (counted.rows > maxRows) throw notReplayed(`${version.name} has more than ${formatNumber(maxRows)} rows`);
      return withRows(engine, counted);
    };
    return {
      columns: table.columns.map(({ name }) => name),
      open: (engine) => {
        const opening = this.opened.get(table) ?? copy(engine);
        this.opened.set(table, opening);
        return opening;
      },
    };
  }
}

/** A model that the branch removed is made again from its SQL, since production built it on other inputs. */
const standingOf = ({ branch, standing }: Pair): Version | undefined =>
  !branch && standing.sql !== undefined ? undefined : standing;
