import { literal, sql } from '#engine';
import { asDuckDb } from '#logic';
import type { Table } from '#sources';
import type { When } from '../node-replay.js';
import { notReplayed } from '../sandbox/not-replayed.js';
import type { Sandbox } from '../sandbox/sandbox.js';
import { queryOf, versionOf, type RunVersions } from './versions.js';

/** What a node's SQL is run on. */
export interface Reading {
  /** In place of the node's own SQL. */
  text?: string;
  when?: (input: string) => When;
  /** Above 0, the inputs' rows come in another order. */
  order?: number;
}

/** A run's tables in a sandbox. Each goes in when it is first read, and a node with no table goes in as its SQL. */
export class RunTables {
  private readonly opened = new Map<string, Table>();
  private readonly names = new Map<string, string>();
  private readonly nodes = new Map<string, string>();
  private readonly inlining = new Set<string>();

  constructor(
    readonly sandbox: Sandbox,
    readonly run: RunVersions,
  ) {}

  async open(node: string, when: When): Promise<Table> {
    const { rows } = versionOf(this.run, node, when);
    if (!rows) throw notReplayed(`the rows of ${node} are not kept`);
    const key = `${when} ${node}`;
    const table = this.opened.get(key) ?? (await rows.open(this.sandbox.engine));
    this.opened.set(key, table);
    return table;
  }

  /** The name of a node's rows in the sandbox. */
  async nameOf(node: string, when: When, order = 0): Promise<string> {
    const key = `${order} ${when} ${node}`;
    const name = this.names.get(key) ?? (await this.put(node, when, order));
    this.names.set(key, name);
    this.nodes.set(name, node);
    return name;
  }

  nodeOf(name: string): string | undefined {
    return this.nodes.get(name);
  }

  /** The nodes that a node's SQL reads. */
  async inputsOf(node: string, version: When, text?: string): Promise<string[]> {
    const inputs = new Set<string>();
    await this.translate(node, version, text, (input) => (inputs.add(input), 'driftline_input'));
    return [...inputs];
  }

  /** One version of a node's SQL as the sandbox takes it. Its own table is read as the baseline had it. */
  async select(node: string, version: When, { text, when, order }: Reading = {}): Promise<string> {
    const names = new Map<string, string>();
    for (const input of await this.inputsOf(node, version, text)) {
      names.set(input, await this.nameOf(input, input === node ? 'baseline' : (when?.(input) ?? 'now'), order));
    }
    return this.translate(node, version, text, (input) => names.get(input) ?? input);
  }

  private async translate(
    node: string,
    version: When,
    text: string | undefined,
    nameOf: (input: string) => string,
  ): Promise<string> {
    const { present, ...query } = queryOf(this.run, node, version);
    const result = await asDuckDb({ ...query, sql: text ?? query.sql }, (input) => nameOf(present.get(input) ?? input));
    if ('reason' in result) throw notReplayed(result.reason);
    return result.sql;
  }

  private async put(node: string, when: When, order: number): Promise<string> {
    const { rows, sql: text } = versionOf(this.run, node, when);
    if (rows || text === undefined) return this.sandbox.add(inOrder(await this.open(node, when), order));
    if (this.inlining.has(node)) throw notReplayed(`${node} reads itself, and has no table`);
    this.inlining.add(node);
    try {
      return await this.sandbox.define(await this.select(node, when, { when: () => when, order }));
    } finally {
      this.inlining.delete(node);
    }
  }
}

/** 1 is backwards, and each later order is a shuffle of its own. */
function inOrder(table: Table, order: number): Table {
  if (order === 0) return table;
  const place = order === 1 ? sql`-row_number() over ()` : sql`hash(row_number() over (), ${literal(order)})`;
  return { ...table, chunksOf: undefined, relation: () => sql`(select * from ${table.relation()} order by ${place})` };
}
