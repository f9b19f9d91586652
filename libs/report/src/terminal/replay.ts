import {
  counted,
  groupBy,
  listed,
  type BackfillReport,
  type BacktestedRun,
  type BacktestReport,
  type RunStatus,
} from '#model';
import { commandLine } from '../command-line.js';
import { STATUS_TONES } from './run-diff.js';
import { aligned, indented, printable, spaced, timeText, type Paint } from './text.js';

const MAX_LISTED_RUNS = 20;
const MAX_LISTED_FINDINGS = 8;

const timeOf = ({ startedAt }: { startedAt: string }): string => timeText(startedAt);
const statusText = (status: RunStatus, paint: Paint): string => paint[STATUS_TONES[status]](status);

function spanOf(runs: readonly { startedAt: string }[]): string {
  const [first, last] = [...runs.slice(0, 1), ...runs.slice(-1)].map(timeOf);
  return runs.length === 1 ? `at ${first} UTC` : `from ${first} to ${last} UTC`;
}

/** What was added, the runs in which something happened, and what was not added and why. */
export function backfillText(report: BackfillReport, paint: Paint): string[] {
  const { pipeline, environment, runs, alreadyStored, sinceFirstCheck, older, passedOver, leftOut } = report;
  const name = paint.bold(printable(pipeline));
  const eventful = runs.filter(({ status }) => status !== 'ok');
  const rows = eventful
    .slice(-MAX_LISTED_RUNS)
    .map((run) => [timeOf(run), run.id, statusText(run.status, paint), printable(run.summary)]);
  const newest = eventful.length > rows.length ? `. The newest ${rows.length}` : '';
  const backtest = printable(commandLine(['backtest', pipeline], environment));
  return spaced(
    [
      runs.length > 0
        ? `Added ${counted(runs.length, 'run')} to ${name}, ${spanOf(runs)}.`
        : `Added no run to ${name}.`,
      alreadyStored > 0 && `Already in the history: ${counted(alreadyStored, 'run')}.`,
      sinceFirstCheck > 0 && `Left to "driftline check": ${counted(sinceFirstCheck, 'run')}, from its first one on.`,
      older > 0 && `Before --since or beyond --limit: ${counted(older, 'older run')}.`,
    ].filter((line) => line !== false),
    [
      ...leftOut.map(({ node, reason }) => {
        const label = reason.code === 'not_delta' ? paint.yellow('left out') : paint.red('error');
        return `${label}  ${printable(`${node}: ${reason.message}`)}`;
      }),
      ...unjudgedLines(report.unjudged, paint),
      ...passedOverLines(passedOver).map((line) => `${paint.yellow('passed over')}  ${printable(line)}`),
    ],
    rows.length > 0
      ? [
          paint.bold(`${counted(eventful.length, 'run')} with findings, for which nothing was opened or sent${newest}`),
          ...indented(aligned(rows)),
        ]
      : [],
    runs.at(-1)?.status === 'fail'
      ? [paint.yellow('The newest of these runs failed. If its fault still stands, the first check opens an incident.')]
      : [],
    runs.length > 0 ? [paint.dim(`To try other rules on this history, edit the config and run: ${backtest}`)] : [],
  );
}

function unjudgedLines(unjudged: BackfillReport['unjudged'], paint: Paint): string[] {
  return unjudged.map(({ node, setting, runs, reason }) => {
    const text = `${node}: "${setting}" could not be judged in ${counted(runs, 'run')}. ${reason.message}`;
    return `${paint.yellow('warning')}  ${printable(text)}`;
  });
}

function passedOverLines(passedOver: BackfillReport['passedOver']): string[] {
  const groups = groupBy(passedOver, ({ reason, node }) => `${reason.code} ${node}`);
  return [...groups.values()].map((group) => {
    const { node, reason } = group[0];
    const versions = listed(
      group.map(({ version }) => String(version)),
      6,
    );
    const why = reason.code === 'data_file_missing' ? ', whose files were vacuumed or deleted.' : `. ${reason.message}`;
    return `${node}: version${group.length > 1 ? 's' : ''} ${versions}${why}`;
  });
}

/** Each run that raises or raised something, then the counts by rule and by verdict. */
export function backtestText(report: BacktestReport, paint: Paint): string[] {
  const { pipeline, replayed, runs, rules, unjudged } = report;
  const name = paint.bold(printable(pipeline));
  if (runs.length === 0) return [`${name} has ${counted(replayed, 'run')}, and none since that time.`];
  const earlier =
    replayed > runs.length ? ` ${counted(replayed - runs.length, 'earlier run')} also fed the rules.` : '';
  const tally = (statuses: RunStatus[]): string =>
    (['ok', 'warn', 'fail', 'error'] as const)
      .map((status) => [statuses.filter((one) => one === status).length, status] as const)
      .flatMap(([count, status]) => (count > 0 ? `${count} ${statusText(status, paint)}` : []))
      .join(', ');
  const changed = runs.filter(({ status, storedStatus }) => status !== storedStatus).length;
  const header = ['rule', 'runs', 'warn', 'fail', 'stored', 'new', 'gone'].map((title) => paint.dim(title));
  const ruleRows = rules.map(({ rule, runs: count, warn, fail, stored, newlyRaised, noLongerRaised }) => [
    printable(rule),
    ...[count, warn, fail, stored, newlyRaised, noLongerRaised].map(String),
  ]);
  return spaced(
    [`Today's config on ${counted(runs.length, 'run')} of ${name}, ${spanOf(runs)}.${earlier}`],
    runs.flatMap((run) => runLines(run, paint)),
    rules.length > 0 ? [paint.bold('Findings by rule'), ...indented(aligned([header, ...ruleRows], 'lrrrrrr'))] : [],
    unjudgedLines(unjudged, paint),
    [
      `Today's config: ${tally(runs.map(({ status }) => status))}.`,
      changed > 0
        ? `As stored: ${tally(runs.map(({ storedStatus }) => storedStatus))}. The verdict differs in ${counted(changed, 'run')}.`
        : 'Every verdict is as stored.',
      paint.dim('Nothing was stored or sent.'),
    ],
  );
}

function runLines(run: BacktestedRun, paint: Paint): string[] {
  const { id, status, storedStatus, accepted, summary, findings, noLongerRaised } = run;
  const notes = [...(status === storedStatus ? [] : [`was ${storedStatus}`]), ...(accepted ? ['accepted'] : [])];
  const rows = [
    ...findings.map(({ severity, storedSeverity, node, rule, message }) => {
      const note = storedSeverity === severity ? '' : storedSeverity === null ? ' (new)' : ` (was ${storedSeverity})`;
      return [statusText(severity, paint), printable(node), printable(rule), printable(message) + paint.bold(note)];
    }),
    ...noLongerRaised.map(({ node, rule, message }) =>
      ['gone', node, rule, message].map((cell) => paint.dim(printable(cell))),
    ),
  ];
  const more = rows.length - MAX_LISTED_FINDINGS;
  const note = notes.length > 0 ? ` (${notes.join(', ')})` : '';
  return [
    `${timeOf(run)}  ${printable(id)}  ${statusText(status, paint)}${note}`,
    ...indented([
      ...(status === 'error' ? [printable(summary)] : []),
      ...aligned(rows.slice(0, MAX_LISTED_FINDINGS)),
      ...(more > 0 ? [paint.dim(`and ${more} more, which --json lists`)] : []),
    ]),
  ];
}
