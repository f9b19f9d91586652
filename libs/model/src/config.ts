import { z } from 'zod';
import { AccessConfig } from './access.js';
import { RouteConfig } from './alert.js';
import { CatalogConfig, CatalogName } from './catalog.js';
import { CheckConfig, sidesOfCheck } from './checks.js';
import { DiffOptions } from './diff-options.js';
import { Duration } from './duration.js';
import { MeasureConfig } from './measures.js';
import { DEFAULT_MAX_SEGMENTS } from './profile.js';
import { Retention } from './retention.js';
import { Rules, Sensitivity } from './rules.js';
import { listOf, Name } from './run.js';
import { section, setting } from './setting.js';
import { suggestion } from './validation.js';

const Columns = listOf(z.string());
const Text = z.string().min(1);
const RuleSection = section(Rules);

/** How a node's table is kept and compared. */
export const TableSettings = z.strictObject({
  key: setting(Columns, 'The columns that identify a row. Without a key, whole rows are compared.'),
  exclude: setting(Columns, 'Columns whose values do not matter. Schema rules still see them.'),
  mask: setting(Columns, 'Columns that are compared, and whose values are never shown, in any table that has them.'),
  ...DiffOptions.pick({ mode: true, rtol: true, atol: true, decimals: true, tolerance: true, samples: true }).shape,
  ...DiffOptions.pick({ nulls: true, engine: true, timeLimit: true }).shape,
  snapshot: setting(
    z.enum(['auto', 'copy', 'profile']),
    '`auto` pins a Delta or Iceberg version and copies other tables, `copy` copies all, and `profile` keeps no rows.',
    'auto',
  ),
});
export type TableSettings = z.infer<typeof TableSettings>;

const ColumnConfig = z.strictObject({
  sensitivity: Sensitivity,
  rules: setting(RuleSection, 'The rules for this column.'),
});

export const NodeConfig = z
  .strictObject({
    table: setting(
      Text,
      "The node's table: a path from the config's folder, a URL, or a table in a catalog or database.",
    ),
    dependsOn: setting(listOf(Name), 'The nodes that it reads.'),
    ...TableSettings.shape,
    unmask: setting(Columns, 'Columns of this node that only share their name with a column that another node masks.'),
    sql: setting(z.string(), 'Its SQL, for runs that are checked from the config alone.'),
    config: setting(z.record(z.string(), z.unknown()), 'Its other logic, for the same runs: any settings.'),
    owner: setting(Name, 'Who looks after it. Alerts can be routed by it.'),
    time: setting(
      Text,
      'The column that says when a row happened. Earlier batches are read out of it. Without it, Driftline guesses.',
    ),
    by: setting(Columns, "Columns that split it into segments. The node's rules also hold for each segment."),
    maxSegments: setting(
      z.int().min(1).max(1000),
      'Past this many segments, only the largest are judged.',
      DEFAULT_MAX_SEGMENTS,
    ),
    measures: setting(section(z.record(Name, MeasureConfig)), 'Your own numbers about it, with their thresholds.'),
    sensitivity: Sensitivity,
    rules: setting(RuleSection, 'The rules for this node.'),
    columns: setting(section(z.record(z.string(), ColumnConfig)), 'Settings for single columns.'),
  })
  .superRefine(({ by = [], mask = [] }, context) => {
    const masked = by.find((column) => mask.includes(column));
    if (masked === undefined) return;
    const message = `names the masked column "${masked}", whose values would name the segments. Take it out of "by" or out of "mask"`;
    context.addIssue({ code: 'custom', path: ['by'], message });
  });
export type NodeConfig = z.infer<typeof NodeConfig>;

export const PipelineConfig = z
  .strictObject({
    owner: setting(Name, 'Who looks after it, and after each of its nodes that names no owner.'),
    tables: setting(
      listOf(Text),
      'Patterns such as `lake/gold/*`. Each table that matches is a node, and new ones are found as they appear.',
    ),
    baseline: setting(
      z.union([Name, z.number().transform(String)]),
      'The id of a run that every other is compared with. Without it, that is the latest sound run.',
    ),
    schedule: setting(z.string(), 'When `serve` looks for new data: a cron expression, in UTC.'),
    settle: setting(
      Duration,
      'How long the tables must stand still before a scheduled check takes them for a finished run.',
      '5s',
    ),
    sensitivity: Sensitivity,
    rules: setting(RuleSection, 'The rules for this pipeline.'),
    nodes: section(z.record(Name, section(NodeConfig)))
      .default({})
      .describe("The pipeline's steps, each with its table."),
    checks: setting(
      section(z.record(Name, CheckConfig)),
      'Checks between nodes. Each has either `left` and `right`, or `child` and `parent`.',
    ),
  })
  .superRefine(({ checks = {}, nodes, schedule, tables }, context) => {
    // A check that was itself refused arrives as it was written.
    if (context.issues.length > 0) return;
    for (const [name, check] of Object.entries(checks)) {
      for (const { side, node } of sidesOfCheck(check)) {
        const refuse = (message: string): void =>
          context.addIssue({ code: 'custom', path: ['checks', name, side], message });
        // Only a scheduled pipeline without patterns is known to have no nodes but these. Any other run may bring its own.
        if (!Object.hasOwn(nodes, node)) {
          if (schedule === undefined || tables !== undefined) continue;
          const advice = suggestion(node, Object.keys(nodes)).trim();
          refuse(`names "${node}", which is no node of the pipeline${advice && ` (${advice})`}`);
        } else if (nodes[node]!.snapshot === 'profile') {
          refuse(`names "${node}", whose rows are not kept. Remove that node's "snapshot: profile", or the check`);
        }
      }
    }
  });
export type PipelineConfig = z.infer<typeof PipelineConfig>;

const DiffTable = TableSettings.omit({ snapshot: true }).extend(DiffOptions.pick({ where: true, map: true }).shape);

const DiffConfig = z.strictObject({
  left: setting(Text, 'The left root, where the command names none.'),
  right: setting(Text, 'The right root, where the command names none.'),
  tables: section(z.record(z.string(), section(DiffTable)))
    .default({})
    .describe('Options for tables, by their names under the roots.'),
});

export const REPLAY_DEFAULTS = { timeoutMs: 60_000, runTimeoutMs: 300_000, maxRows: 20_000_000 };

const Replays = z.strictObject({
  enabled: setting(z.boolean(), "Whether a node's SQL is run again to prove a cause.", true),
  timeout: setting(Duration, 'How long the replays of one node may take.', '1m'),
  runTimeout: setting(Duration, 'How long all the replays of one `check` may take.', '5m'),
  maxRows: setting(
    z.int().min(1),
    'A node that reads or gives a larger table is not replayed.',
    REPLAY_DEFAULTS.maxRows,
  ),
});

const stars = (pattern = ''): number => pattern.split('*').length;

const Location = z
  .strictObject({
    match: Text.describe("A node's `relation` or `table`, in which `*` stands for any text."),
    table: setting(Text, 'Where that table is. Each `*` stands for what its fellow matched.'),
    name: setting(Text, 'The one node that the OpenLineage datasets which match are folded into.'),
  })
  .refine(
    ({ match, table, name }) => Math.max(stars(table), stars(name)) <= stars(match),
    'has a * that its "match" lacks',
  );

const route = RouteConfig.shape;
const Route = RouteConfig.extend({
  channel: route.channel.describe('What kind of receiver it is.'),
  url: route.url.describe(
    'Where to post, or the SMTP server. `${NAME}` comes from the environment, as in `secret`, `headers`, `from` and `to`.',
  ),
  secret: route.secret.describe('Signs a webhook: `whsec_` and a key in base64.'),
  headers: route.headers.describe('More HTTP headers, such as `Authorization`.'),
  from: route.from.describe('The sender of e-mail, such as `Driftline <driftline@example.com>`.'),
  to: route.to.describe('The addresses that get e-mail, each a mail of its own.'),
  minSeverity: route.minSeverity.describe('The least severity that it hears of.'),
  pipeline: route.pipeline.describe('Only the findings of these pipelines.'),
  environment: route.environment.describe('Only the findings in these environments.'),
  rule: route.rule.describe('Only the findings of these rules, which may be `measures.NAME` and `checks.NAME`.'),
  owner: route.owner.describe('Only the incidents that began at a node with one of these owners.'),
});

/** `driftline.yaml`. */
export const ConfigFile = z.strictObject({
  include: setting(
    z.preprocess((given) => given ?? [], listOf(Text)),
    'More files, such as `teams/*.yaml`. Each may hold `pipelines`, `alerts`, `locations` and `include`.',
  ),
  pipelines: section(z.record(Name, section(PipelineConfig)))
    .default({})
    .describe('The pipelines, with their nodes.'),
  sensitivity: Sensitivity,
  rules: setting(RuleSection, 'The rules for every pipeline. Each setting comes from the nearest level that has it.'),
  alerts: section(z.array(Route))
    .default([])
    .describe('Where alerts go. A route hears of the findings that match all its settings.'),
  replays: setting(section(Replays), "The budget for running a node's SQL again, on the snapshots."),
  retention: section(Retention).prefault({}).describe('How much history is kept.'),
  diff: section(DiffConfig).prefault({}).describe('The defaults of `driftline diff`.'),
  environments: setting(
    section(z.record(Name, Text)),
    'For `diff --env`: each a folder, a DuckDB file, a database, or a reference with `{table}` in it.',
  ),
  catalogs: setting(
    section(z.record(CatalogName, CatalogConfig)),
    'The catalogs through which tables are named, as in `lake.sales.orders`.',
  ),
  locations: section(z.array(Location))
    .default([])
    .describe('Where the tables are that a run names in another way. The first match wins.'),
  roots: setting(
    listOf(Text),
    "Where a request to `serve` may name tables: folders, and patterns of a catalog's tables such as `lake.sales.*`. By default, the config's folder and all its catalogs.",
  ),
  access: setting(section(AccessConfig), 'Who may see and do what through `serve`.'),
});
export type ConfigFile = z.infer<typeof ConfigFile>;

/** A file that `include` names. */
export const IncludedFile = ConfigFile.pick({ include: true, pipelines: true, alerts: true, locations: true });
export type IncludedFile = z.infer<typeof IncludedFile>;

/** Top-level names that are no settings: they hold YAML anchors, or name the schema for an editor. */
export const IGNORED_NAMES = /^(x-|\$schema$)/;
