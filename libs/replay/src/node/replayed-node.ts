import { readLineage } from '#logic';
import type { Effect } from '#model';
import type { Table } from '#sources';
import { measureEffect, rowsLacking, type EffectOptions } from '../effect.js';
import type { NodeReplay, When } from '../node-replay.js';
import { notReplayed } from '../sandbox/not-replayed.js';
import type { Sandbox } from '../sandbox/sandbox.js';
import { couldGive, type Rerun } from './row-order.js';
import type { Reading, RunTables } from './run-tables.js';
import { queryOf, versionOf, type NodeVersion, type RunVersions } from './versions.js';

/** What a node's SQL gives: its whole table, or the rows that an incremental model's run wrote. */
export type Extent = 'table' | 'batch';

/** One node's SQL in a sandbox. It serves as a `NodeReplay` once `check` has passed. */
export class ReplayedNode implements NodeReplay {
  readonly sandbox: Sandbox;
  readonly isEdited: boolean;
  readonly options: EffectOptions;
  private readonly run: RunVersions;
  private readonly results = new Map<string, Table>();

  constructor(
    private readonly tables: RunTables,
    readonly name: string,
  ) {
    ({ sandbox: this.sandbox, run: this.run } = tables);
    const earlier = this.run.get(name)?.baseline?.sql;
    this.isEdited = earlier !== undefined && earlier !== this.version('now').sql;
    this.options = { ...this.version('now').options, mask: this.maskedIn(name) };
  }

  version(when: When): NodeVersion {
    return versionOf(this.run, this.name, when);
  }

  select(version: 'old' | 'new', when?: (input: string) => When): Promise<string> {
    return this.tables.select(this.name, version === 'old' ? 'baseline' : 'now', { when });
  }

  tableOf(input: string, when: When): Promise<string> {
    return this.tables.nameOf(input, when);
  }

  inputOf(table: string): string | undefined {
    return this.tables.nodeOf(table);
  }

  isUnchanged(input: string): boolean {
    const { now, baseline } = this.run.get(input) ?? {};
    return now?.rows?.stamp !== undefined && now.rows.stamp === baseline?.rows?.stamp;
  }

  maskedIn(node: string): string[] {
    const { now, baseline } = this.run.get(node) ?? {};
    return [...new Set([now, baseline].flatMap((version) => version?.options.mask ?? []))];
  }

  async effectAgainst(select: string): Promise<Effect> {
    const options = this.without(await this.volatileIn('now'));
    return measureEffect(this.sandbox.engine, await this.resultOf(select), await this.replay('now'), options);
  }

  /** One version of its SQL, by default on this run's inputs. */
  async replay(version: When, reading?: Reading): Promise<Table> {
    return this.resultOf(await this.tables.select(this.name, version, reading));
  }

  /** SQL that lies between its two versions, and may read the inputs of either. */
  replayText(text: string): Promise<Table> {
    return this.replay('now', { text }).catch(() => this.replay('baseline', { text }));
  }

  async rerun(version: When, reading?: Reading): Promise<Rerun> {
    const inOrder = (order: number): Promise<Table> => this.replay(version, { ...reading, order });
    return { result: await inOrder(0), inOrder };
  }

  /** The node's options, with these columns left out too. */
  without(columns: string[]): EffectOptions {
    return { ...this.options, exclude: [...(this.options.exclude ?? []), ...columns] };
  }

  /** The columns that depend on the clock or on chance, here or in a view that is read. */
  async volatileIn(version: When, node = this.name, readers: string[] = []): Promise<string[]> {
    const { present, ...query } = queryOf(this.run, node, version);
    const inherited = new Map<string, string[]>();
    for (const [called, input] of present) {
      const given = this.run.get(input)?.now;
      const isView = given?.sql !== undefined && (!given.rows || given.node.config?.['materialized'] === 'view');
      if (!isView || input === node || readers.includes(input)) continue;
      inherited.set(called, await this.volatileIn('now', input, [...readers, node]));
    }
    const names = ((await readLineage(query))?.columns ?? [])
      .filter(({ isVolatile, from }) => isVolatile || from.some((one) => inherited.get(one.node)?.includes(one.column)))
      .map(({ name }) => name);
    return names.map((name) => spelling(name, this.run.get(node)?.now.rows?.columns ?? []));
  }

  /** Throws unless that run's SQL, on that run's inputs, gives the table that the run really wrote. */
  async check(when: When): Promise<Extent> {
    if (!this.version(when).rows) return this.checkThroughReader(when);
    const { engine } = this.sandbox;
    const rerun = await this.rerun(when, { when: () => when });
    const real = await this.tables.open(this.name, when);
    const options = this.without(await this.volatileIn(when));
    const gap = await measureEffect(engine, rerun.result, real, options);
    const hasItsColumns = [...gap.addedColumns, ...gap.removedColumns].every((one) => options.exclude?.includes(one));
    if (hasItsColumns && (await couldGive(this.sandbox, rerun, real, gap, options))) return 'table';
    if (hasItsColumns && when === 'now' && (await this.isBatch(rerun.result, real, options))) return 'batch';
    throw notReplayed(`its ${when === 'now' ? 'SQL does' : 'old SQL did'} not give its table in a replay`);
  }

  /** Whether its table depends on the one that it had before. */
  async isIncremental(): Promise<boolean> {
    return this.version('now').node.config?.['materialized'] === 'incremental' || this.readsItself('now');
  }

  async readsItself(version: When): Promise<boolean> {
    return (await this.tables.inputsOf(this.name, version)).includes(this.name);
  }

  /** The table has every row of the batch, and besides them only rows that it had before. */
  private async isBatch(batch: Table, real: Table, options: EffectOptions): Promise<boolean> {
    const { sandbox } = this;
    if (!(await this.isIncremental()) || (await rowsLacking(sandbox.engine, batch, real, options)) > 0) return false;
    const [written, kept] = [await sandbox.add(batch), await this.tableOf(this.name, 'baseline')];
    const both = await sandbox.table(`from ${written} union all by name from ${kept}`);
    return (await rowsLacking(sandbox.engine, real, both, options)) === 0;
  }

  /** A node with no table is part of its readers' replays, so one that passes vouches for it. */
  private async checkThroughReader(when: When): Promise<Extent> {
    const below = new Set([this.name]);
    for (const above of below) {
      for (const [name, { now }] of this.run) {
        if (!now.node.dependsOn?.includes(above) || now.node.status !== 'success' || now.sql === undefined) continue;
        if (!now.rows) below.add(name);
        else if (await new ReplayedNode(this.tables, name).passesReading(above, when)) return 'table';
      }
    }
    this.sandbox.engine.signal?.throwIfAborted();
    throw notReplayed('it has no table, and no node that reads it could be replayed');
  }

  private passesReading(input: string, when: When): Promise<boolean> {
    return this.tables
      .inputsOf(this.name, when)
      .then(async (inputs) => inputs.includes(input) && Boolean(await this.check(when)))
      .catch(() => false);
  }

  private async resultOf(select: string): Promise<Table> {
    const known = this.results.get(select);
    if (known) return known;
    const table = await this.sandbox.table(select);
    const real = this.version('now').rows?.columns ?? [];
    const result = { ...table, columns: table.columns.map((one) => ({ ...one, name: spelling(one.name, real) })) };
    this.results.set(select, result);
    return result;
  }
}

/** Some warehouses fold the case of a column's name. */
function spelling(name: string, real: string[]): string {
  return real.includes(name) ? name : (real.find((one) => one.toLowerCase() === name.toLowerCase()) ?? name);
}
