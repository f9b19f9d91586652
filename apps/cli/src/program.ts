import { Command, Option } from 'commander';
import { VERSION } from '#config';
import { DiffMode, EngineName, Severity } from '#model';
import { amount, assignments, htmlFile, positiveNumber, repeated, since, wholeNumber } from './arguments.js';
import { LOG_LEVELS, type Terminal } from './terminal.js';

/** Takes the command's arguments and then its options, and resolves to the exit code. */
type Action = (terminal: Terminal, ...args: never[]) => Promise<number>;

/** Every command and flag. A command's code is loaded only when it runs, so that `diff` starts without the history. */
export function buildProgram(execute: (action: Action, ...args: never[]) => Promise<void>): Command {
  const program = new Command('driftline')
    .description('Says what changed after a pipeline run, whether it matters, and which step caused it.')
    .version(VERSION)
    .option('--json', 'print one JSON document')
    .option('--config <file>', 'the config (default: driftline.yaml)')
    .option('--store <folder>', 'where the history is kept (default: .driftline)')
    .option('--color', 'always use colour')
    .option('--no-color', 'never use colour')
    .addOption(new Option('--loglevel <level>', 'what to write to stderr').choices(LOG_LEVELS).default('info'))
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: () => undefined })
    .exitOverride();

  const environment = new Option('--environment <name>', 'which environment\'s runs (default: "default")');
  const failOn = new Option('--fail-on <severity>', 'the least finding that exits 1')
    .choices(Severity.options)
    .default('fail');
  const server = new Option('--server <url>', 'let this Driftline server do the work').env('DRIFTLINE_SERVER');
  const html = new Option('--html <file>', 'also write the report as one web page').argParser(htmlFile);
  const runFormat = new Option('--format <format>', 'how to print the report').choices(['text', 'markdown']);
  const memoryLimit = new Option('--memory-limit <size>', 'spill to disk past this, such as 2GB');

  const shared = new Map<Command, Option[]>();
  function command(name: string, load: () => Promise<{ default: Action }>, ...options: Option[]): Command {
    const added = program
      .command(name)
      .action(async (...args) => execute((await load()).default, ...(args as never[])));
    shared.set(added, options);
    return added;
  }

  command('demo', () => import('./commands/demo.js'))
    .description('check a sample pipeline with a planted fault')
    .argument('[folder]', 'where to write it (default: driftline-demo, and driftline-demo-month with --serve)')
    .option('--serve', 'check a month of runs with several incidents, and serve the pages')
    .option('--port <number>', 'with --serve (default: 8080)', wholeNumber);

  command('init', () => import('./commands/init.js'))
    .description('find tables, suggest keys, and write driftline.yaml')
    .argument('[folder]', 'where to look', '.')
    .option('--force', 'replace a config that is there');

  command('diff', () => import('./commands/diff.js'), html, memoryLimit)
    .description('compare two tables, or two folders of tables')
    .usage('[options] LEFT RIGHT')
    .argument('[sides...]', 'such as orders.parquet, orders.csv, orders@v12 or shop.duckdb#main.orders')
    .option('-l, --left <side>', 'the left side; with both sides given so, the arguments name tables')
    .option('-r, --right <side>', 'the right side')
    .option('--dataset', 'the sides are folders of tables, or schemas such as shop.duckdb#prod')
    .option('--table <name>', 'only this table of the dataset; repeat it for several', repeated)
    .option('--right-table <name>', "that table's name on the right")
    .option('--env <left:right>', 'compare two environments, or the named table in them')
    .option('--key <column>', 'match rows by this column; repeat it for several', repeated)
    .addOption(new Option('--mode <mode>', 'how rows are matched').choices(DiffMode.options))
    .option('--rtol <number>', 'relative tolerance of floats (default: 1e-12, or 1e-6 in single precision)', amount)
    .option('--atol <number>', 'absolute tolerance of floats (default: 1e-12)', amount)
    .option('--decimals <places>', 'round floats and decimals instead', wholeNumber)
    .option('--tolerance <column=amount>', "one column's tolerance, such as price=0.01 or seen_at=2s", assignments)
    .option('--exclude <column>', "do not compare this column's values", repeated)
    .option('--mask <column>', 'compare this column, and never show its values', repeated)
    .option('--samples <count>', 'rows to show of each kind (default: 5)', wholeNumber)
    .option('--where <sql>', 'compare only the rows for which this is true')
    .option('--map <left=right>', 'a column that has another name on the right', assignments)
    .option('--metadata-only', 'answer from Delta logs, Iceberg manifests and Parquet footers, and read no rows')
    .option('--max-compare-rows <count>', 'skip a table with more rows (default: 0, no limit)', wholeNumber)
    .addOption(
      new Option(
        '--engine <name>',
        'what reads the rows (default: the database that holds both sides, or duckdb)',
      ).choices(EngineName.options),
    )
    .option(
      '--time-limit <seconds>',
      'how long a database may work on one table (default: 1800; 0 is no limit)',
      amount,
    )
    .option('--rules', 'judge the difference by the drift rules, which then set the exit code')
    .option('--row-threshold <percent>', 'apply the rules, and fail a table whose row count moved more, such as 5%')
    .addOption(failOn)
    .option('-o, --output <folder>', 'write report.json and every differing row there')
    .option('--from-report <file>', 'print a saved report of diff or check again')
    .addOption(
      new Option('--format <format>', 'how to print the report; csv is every differing row').choices([
        'text',
        'json',
        'markdown',
        'csv',
        'summary-csv',
      ]),
    );

  command('check', () => import('./commands/check.js'), environment, failOn, memoryLimit, server, html, runFormat)
    .description('after a run: snapshot its tables, compare them with the baseline and apply the rules')
    .argument('[pipeline]', 'a pipeline of the config')
    .option('--from-report <file>', 'print again what --json saved')
    .option(
      '--run <path>',
      'an Odibi, dbt or SQLMesh project, its stories or target folder, OpenLineage events, or a description',
    );

  command('review', () => import('./commands/review.js'), memoryLimit, html, runFormat)
    .description('before a change ships: say which edit changes which data')
    .usage('[options] --base PATH [PATH] | PROD:DEV [FOLDER] | BASE BRANCH')
    .argument('[sides...]', "the branch's dbt project, two SQLMesh environments, or two run descriptions")
    .option('--base <path>', "production's dbt artefacts, or its run description");

  command('runs', () => import('./commands/runs.js'), environment, server)
    .description('list the history, newest first')
    .argument('[pipeline]', 'only this pipeline')
    .option('--limit <count>', 'at most this many', wholeNumber, 50)
    .option('--cursor <cursor>', 'go on from where an earlier list ended');

  command('compare', () => import('./commands/compare.js'), environment, failOn, memoryLimit, server, html, runFormat)
    .description('compare any two runs')
    .argument('<from>', 'PIPELINE/ID, PIPELINE/latest or PIPELINE/previous')
    .argument('<to>', 'the same')
    .option('--node <name>', 'only this node, with all its evidence');

  command('blame', () => import('./commands/blame.js'), environment, memoryLimit)
    .description('say which version or run last changed each field of some rows')
    .argument('<table>', 'such as orders, orders@v12 or orders.parquet')
    .requiredOption('--where <sql>', 'the rows, such as id=7')
    .option('--key <column>', 'follow rows by this column; repeat it for several', repeated)
    .option('--mask <column>', "never show this column's values", repeated)
    .option('--limit <count>', 'at most this many rows (default: 20)', wholeNumber);

  command('incidents', () => import('./commands/incidents.js'), server)
    .description('list the open incidents and their findings, with their ids')
    .argument('[pipeline]', 'only this pipeline')
    .option('--environment <name>', 'only this environment')
    .option('--limit <count>', 'at most this many', positiveNumber, 50)
    .option('--cursor <cursor>', 'go on from where an earlier list ended');

  command('accept', () => import('./commands/accept.js'), environment, server)
    .description('mark the changes of a run, an incident or a finding as intended')
    .argument('[run]', 'PIPELINE/ID, PIPELINE/latest or PIPELINE/previous')
    .option('--incident <id>', 'only this incident')
    .option('--pipeline <name>', "with --incident: this pipeline's part of it, in place of the cause's")
    .option('--finding <id>', 'only this finding')
    .option('--comment <text>', 'why, for the audit');

  command('log', () => import('./commands/log.js'), environment)
    .description("list a Delta or Iceberg table's versions, or another table's snapshots, newest first")
    .argument('<table>', 'such as orders, or orders@v12 to start there')
    .option('--limit <count>', 'at most this many', wholeNumber, 50)
    .option('--cursor <cursor>', 'go on from where an earlier list ended');

  command('backfill', () => import('./commands/backfill.js'), environment, memoryLimit)
    .description("build a pipeline's history from the past versions of its Delta and Iceberg tables")
    .argument('[pipeline]', 'a pipeline of the config')
    .option('--since <time>', 'only runs from then on, such as 2026-12-01 or 30d', since)
    .option('--limit <count>', 'only the newest so many runs', positiveNumber, 100);

  command('backtest', () => import('./commands/backtest.js'), environment, memoryLimit)
    .description("show what today's config would have raised on the stored history")
    .argument('[pipeline]', 'a pipeline of the history')
    .option('--since <time>', 'show only runs from then on, such as 2026-12-01 or 30d', since)
    .option('--limit <count>', 'show only the newest so many runs', positiveNumber, 100);

  command('serve', () => import('./commands/serve.js'), environment, memoryLimit)
    .description('run the API, a worker and the alerter')
    .option('--role <role>', 'only api, worker or alerter; repeat it for several', repeated)
    .option('--host <address>', 'where to listen; other than loopback it needs DRIFTLINE_TOKENS', '127.0.0.1')
    .option('--port <number>', 'default: 8080 with the role api, else none', wholeNumber);

  command('migrate', () => import('./commands/migrate.js')).description(
    "create or update the history's tables, and exit",
  );

  command('prune', () => import('./commands/prune.js'))
    .description('apply retention to the stored rows and the history')
    .option('--dry-run', 'say what would be removed, and remove nothing');

  // The help lists a command's own options first.
  for (const [each, options] of shared) for (const option of options) each.addOption(option);
  return program;
}
