import type { Lineage } from '#causes';
import type { Config } from '#config';
import { compareOnChosenEngine, sideOf } from '#diff';
import type { Engine } from '#engine';
import { groupKey } from '#logic';
import { DriftlineError, hasNameInAnyCase, knownLineage, maskedColumns, problemOf, tableDiffOf } from '#model';
import type { ColumnLineage, DiffOptions, TableDiff } from '#model';
import { carryMasks, maskOf } from '#pipeline';
import { describeTable, pinTable, type Table } from '#sources';
import type { Pair, Version } from './pairs.js';

/** What the SQL and the columns of both sides say of a node. */
export interface Traits {
  /** One for each side that has the node. */
  lineages: (ColumnLineage | undefined)[];
  /** The columns that read the clock or chance on both sides, here or above. */
  clock: string[];
  options: DiffOptions;
  /** Whether the key is only what its GROUP BY suggests. */
  isKeyGuessed: boolean;
}

const NO_TRAITS: Traits = { lineages: [undefined], clock: [], options: {}, isKeyGuessed: false };

/** The tables of both sides. Each is opened once, and each pair is compared once. */
export class Tables {
  private readonly opened = new Map<Version, Table | DriftlineError>();
  private readonly traits = new Map<string, Traits>();
  private readonly diffs = new Map<Pair, TableDiff>();

  private constructor(private readonly engine: Engine) {}

  /** `graph` has every node that will be asked about, and all that a mask can come down from. */
  static async open(
    engine: Engine,
    config: Config,
    graph: Lineage<Pair>,
    isWanted: (pair: Pair) => boolean,
  ): Promise<Tables> {
    const tables = new Tables(engine);
    const pairs = graph.inOrder().filter(isWanted);
    for (const pair of pairs) await tables.openPair(pair);
    const sides = [];
    for (const side of ['base', 'branch'] as const) {
      const carriers = pairs.flatMap((pair) => {
        // A node that the branch did not compile is as production has it, unless it was edited.
        const record =
          pair[side]?.sql === undefined && pair[side]?.node.sql === pair.base?.node.sql
            ? pair[side] && pair.base
            : pair[side];
        return record ? { record, columns: tables.tableOf(side === 'base' ? record : pair.standing)?.columns } : [];
      });
      sides.push(new Map((await carryMasks(config, carriers, [])).map((record) => [record.name, record])));
    }
    for (const pair of pairs) {
      const records = sides.flatMap((side) => side.get(pair.name) ?? []);
      // A described lineage that names no row edges may only have left them out.
      const lineages = records.map(({ lineage, node }) =>
        node.lineage && !node.lineage.rows && !node.executedSql ? undefined : knownLineage(lineage),
      );
      const masks = records.flatMap((record) => maskOf(config, record));
      tables.traits.set(pair.name, await tables.traitsFrom(pair, lineages, masks));
    }
    return tables;
  }

  traitsOf({ name }: Pair): Traits {
    return this.traits.get(name) ?? NO_TRAITS;
  }

  /** Undefined where it has none, or that cannot be read. */
  tableOf(version: Version | undefined): Table | undefined {
    const table = version && this.opened.get(version);
    return table instanceof DriftlineError ? undefined : table;
  }

  /** Production's table against the one that the branch has. A fault in either gives the status `error`. */
  async diff(pair: Pair): Promise<TableDiff> {
    const diff =
      this.diffs.get(pair) ??
      (await this.compare(pair).catch((error: unknown) => {
        this.engine.signal?.throwIfAborted();
        if (!(error instanceof DriftlineError)) throw error;
        return tableDiffOf({ name: pair.name, status: 'error', error: problemOf(error) });
      }));
    this.diffs.set(pair, diff);
    return diff;
  }

  private async openPair({ base, standing, ...pair }: Pair): Promise<void> {
    const attempt = (version: Version): Promise<Table | DriftlineError> =>
      openVersion(this.engine, version, !base || !pair.branch).catch((error: unknown) => {
        this.engine.signal?.throwIfAborted();
        if (error instanceof DriftlineError) return error;
        throw error;
      });
    if (base?.reference !== undefined) this.opened.set(base, await attempt(base));
    if (standing === base || standing.reference === undefined) return;
    const shared = base && isShared({ ...pair, base, standing }) && this.opened.get(base);
    this.opened.set(standing, shared || (await attempt(standing)));
  }

  private async traitsFrom(pair: Pair, lineages: Traits['lineages'], masks: string[]): Promise<Traits> {
    const { base, latest, standing } = pair;
    const tables = [base, standing].flatMap((version) => this.tableOf(version) ?? []);
    const columns = tables.flatMap((table) => table.columns);
    const everywhere = (name: string): boolean =>
      tables.every((table) => table.columns.some((one) => one.name === name));
    const spelt = (name: string): string =>
      everywhere(name) ? name : (columns.find((one) => hasNameInAnyCase([one.name], name))?.name ?? name);

    const [clock = [], ...others] = lineages.map((lineage) =>
      (lineage?.columns ?? [])
        .filter(
          ({ isVolatile, from }) =>
            isVolatile || from.some(({ node, column }) => hasNameInAnyCase(this.traits.get(node)?.clock ?? [], column)),
        )
        .map(({ name }) => spelt(name)),
    );
    const timed = clock.filter((name) => others.every((other) => other.includes(name)));
    const { snapshot: _, key: given = base?.settings.key, exclude = [], tolerance = {}, ...settings } = latest.settings;
    const sql = latest.sql ?? base?.sql;
    const grouped = given || sql === undefined ? [] : await groupKey({ sql, dialect: latest.node.dialect });
    const key = (given ?? grouped ?? []).map(spelt).filter((name) => !timed.includes(name) && !exclude.includes(name));
    // Without a lineage, a column that only one side has may be a masked one under another name.
    const strangers =
      masks.length > 0 && lineages.includes(undefined) ? columns.filter(({ name }) => !everywhere(name)) : [];
    const hasKey = key.length > 0 && key.every(everywhere) && (!given || key.length === given.length);
    const options: DiffOptions = {
      ...settings,
      ...(hasKey ? { key } : settings.mode === 'keyed' && { mode: undefined }),
      exclude: exclude.map(spelt).filter((name) => tables.length === 0 || columns.some((one) => one.name === name)),
      tolerance: Object.fromEntries(Object.entries(tolerance).filter(([name]) => everywhere(name))),
      mask: [...new Set([...masks, ...maskedColumns(masks, columns), ...strangers.map(({ name }) => name)])],
    };
    return { lineages, clock: timed, options, isKeyGuessed: !given };
  }

  private async compare(pair: Pair): Promise<TableDiff> {
    const { name, base, branch, standing } = pair;
    const [left, right] = [base, branch && standing].map((version) => {
      const table = version && (this.opened.get(version) ?? notLocated(version));
      if (table instanceof DriftlineError) throw table;
      return table;
    });
    if (!left || !right) {
      const sides = { left: left ? sideOf(left) : null, right: right ? sideOf(right) : null };
      return tableDiffOf({ name, status: left ? 'leftOnly' : 'rightOnly', ...sides });
    }
    const { options, clock, isKeyGuessed } = this.traitsOf(pair);
    const columns = [...left.columns, ...right.columns];
    const exclude = [...new Set([...(options.exclude ?? []), ...clock])].filter((one) =>
      columns.some((column) => column.name === one),
    );
    const mask = [...new Set(maskedColumns(options.mask ?? [], columns))];
    const by = (key: string[] | undefined): Promise<TableDiff> =>
      compareOnChosenEngine(this.engine, name, left, right, { ...options, exclude, mask, key });
    // A key that nobody declared is used only where it holds.
    const tried = async (key: string[]): Promise<TableDiff | undefined> => {
      const diff = await by(key).catch((error: unknown) => {
        if (!(error instanceof DriftlineError)) throw error;
      });
      return diff && !diff.warnings.some(({ code }) => code === 'duplicate_keys') ? diff : undefined;
    };
    if (options.key && !isKeyGuessed) return by(options.key);
    const diff = (options.key && (await tried(options.key))) ?? (await by(undefined));
    const { suggestedKey, added = 0, removed = 0 } = diff.rows ?? {};
    return (suggestedKey?.length && added > 0 && removed > 0 && (await tried(suggestedKey))) || diff;
  }
}

/** Whether both sides name one table, so that a diff of it says nothing. */
export function isShared({ base, standing }: Pair): boolean {
  if (base?.reference === undefined || base.reference !== standing.reference) return false;
  const isAbsolute = /^(\/|\w+:)/.test(base.reference);
  return base.node.version === standing.node.version && (isAbsolute || base.baseFolder === standing.baseFolder);
}

/** A server's table stays there. Unless it is `counted`, it is not scanned either. */
export async function openVersion(engine: Engine, version: Version, counted: boolean): Promise<Table> {
  const { reference, baseFolder, node, error } = version;
  // The mistake may be in a mask, so the table is not read.
  if (error) throw new DriftlineError(error.code, error.message);
  if (reference === undefined) throw notLocated(version);
  return describeTable(engine, await pinTable(engine, reference, { baseFolder, version: node.version }), counted);
}

function notLocated({ name, node }: Version): DriftlineError {
  const advice = node.relation === undefined ? '' : ' Map its relation under "locations" in driftline.yaml.';
  return new DriftlineError('table_unreadable', `${name} has no table that Driftline can read.${advice}`);
}
