import { counted, effectClause, listed, LOGIC_WORDS } from '#model';
import type { Effect, Review, ReviewedEdit, ReviewedNode } from '#model';
import { shortNames } from './short-names.js';

/** How a view shows the text that users wrote, and a node's name. */
export interface Quoting {
  text(text: string): string;
  node(name: string): string;
}

/** A sentence, with those that belong under it. */
export interface ReviewLine {
  text: string;
  under: string[];
}

/** A review in the order in which a reviewer reads it. A section with no lines is left out. */
export interface ReviewFacts {
  headline: string;
  sections: { title: string; lines: ReviewLine[] }[];
  /** The nodes that have an edit or rows to show, those that the change alters first. One that it leaves alone shows no rows. */
  details: { title: string; node: ReviewedNode; edit?: ReviewedEdit; remarks: string[] }[];
}

const MOST_BELOW = 5;
const MOST_LINES = 3;

export function reviewFacts(review: Review, quote: Quoting): ReviewFacts {
  const { edits, nodes, inputs } = review;
  const short = shortNames(namesIn(review));
  const named = (name: string): string => quote.node(short(name));
  const names = (some: string[]): string => listed(some.map(named), 8);
  const line = (text: string, under: string[] = []): ReviewLine => ({ text, under });
  const clause = (effect: Effect): string =>
    effectClause({
      ...effect,
      columns: effect.columns.map((column) => ({
        ...column,
        name: quote.text(column.name),
        how: column.how && prose(column.how, quote),
      })),
      addedColumns: effect.addedColumns.map((name) => quote.text(name)),
      removedColumns: effect.removedColumns.map((name) => quote.text(name)),
      retypedColumns: effect.retypedColumns?.map((name) => quote.text(name)),
    });
  const byName = new Map(nodes.map((node) => [node.name, node]));
  const tables = nodes.filter(({ hasTable }) => hasTable);
  const caveat = (node: ReviewedNode | undefined): string =>
    !node?.isBuilt && node?.basis === 'replay'
      ? ' (not built, so replayed)'
      : node?.basis === 'diff' && node.reason && node.verdict === 'changed'
        ? ' (not replayed)'
        : '';

  function editLine(edit: ReviewedEdit): ReviewLine {
    const { kind, effect } = edit;
    const own = byName.get(edit.node);
    const size = (rows: number | undefined): string => (rows === undefined ? '' : ` (${counted(rows, 'row')})`);
    if (kind === 'added') return line(`${named(edit.node)} is new${size(effect?.rowsWith)}.`);
    if (kind === 'removed') return line(`${named(edit.node)} is removed${size(effect?.rowsWithout)}.`);
    const below = tables.flatMap((node) =>
      node.causes
        .filter((cause) => cause.edit === edit.node && node !== own)
        .map((cause) => `In ${named(node.name)}, it ${clause(cause.effect)}${caveat(node)}.`),
    );
    const more =
      below.length > MOST_BELOW + 1 ? [`It changes ${counted(below.length - MOST_BELOW, 'more table')}.`] : [];
    const result = effect ? ` This ${clause(effect)}${caveat(own)}.` : '';
    return line(`${named(edit.node)}: ${whatWasDone(edit, quote, named)}.${result}`, [
      ...(more.length > 0 ? below.slice(0, MOST_BELOW) : below),
      ...more,
    ]);
  }

  const quiet = edits.filter(({ verdict }) => verdict === 'unchanged');
  const quietLine = (edit: ReviewedEdit): ReviewLine => {
    if (edit.kind === 'added' || edit.kind === 'removed') return editLine(edit);
    const own = byName.get(edit.node);
    const how =
      edit.kind === 'renamed'
        ? `renamed from ${named(edit.renamedFrom ?? '')}`
        : own?.basis === 'replay'
          ? 'the old and the new SQL give the same rows'
          : 'no row differs by it';
    return line(`${named(edit.node)}: ${how}${own?.isBuilt ? '' : ' (not built)'}.`);
  };
  const editOf = new Map(edits.map((edit) => [edit.node, edit]));
  const unknown = nodes.filter(
    (node) => node.verdict === 'unknown' && (node.hasTable || editOf.get(node.name)?.verdict === 'unknown'),
  );
  const unbuilt = unknown.filter(
    ({ name, isBuilt, reason }) => !isBuilt && !editOf.has(name) && reason?.startsWith('it was not built'),
  );
  const same = tables.filter(({ name, verdict }) => verdict === 'unchanged' && !editOf.has(name));
  const exposures = [...new Set(tables.flatMap((node) => (node.verdict === 'changed' ? node.exposures : [])))];
  const drifted = tables.filter(({ inputsDiffer, verdict }) => inputsDiffer && verdict !== 'unknown');
  const clock = [...new Set(tables.flatMap((node) => (node.table ? node.clock : [])))];
  const when = (some: unknown[], text: string): ReviewLine[] => (some.length > 0 ? [line(text)] : []);

  const sections = [
    {
      title: 'Edits that change data',
      lines: [
        ...edits.filter(({ verdict }) => verdict === 'changed').map(editLine),
        ...when(
          exposures,
          `The changed tables feed ${listed(
            exposures.map((name) => quote.text(name)),
            8,
          )}.`,
        ),
      ],
    },
    {
      title: 'Unknown',
      lines: [
        ...unknown
          .filter((node) => !unbuilt.includes(node))
          .map(({ name, reason = '' }) => {
            const edit = editOf.get(name);
            const done = edit && edit.verdict !== 'changed' ? `${whatWasDone(edit, quote, named)}, but ` : '';
            return line(
              `${named(name)}: ${done}${reason
                .split(/(?<=replayed|compared): /)
                .map((part) => prose(part, quote))
                .join(': ')}.`,
            );
          }),
        ...when(unbuilt, `Below an edit, and not built: ${names(unbuilt.map(({ name }) => name))}.`),
        ...(unknown.length > 0 ? review.notes.map((note) => line(prose(note, quote))) : []),
      ],
    },
    {
      title: 'No change',
      lines: [
        ...quiet.map(quietLine),
        ...when(same, `Below the edits, and not changed by them: ${names(same.map(({ name }) => name))}.`),
      ],
    },
    {
      title: 'Not from this change',
      lines: [
        ...inputs.map(({ name, difference }) =>
          line(`Against production, the branch's input ${named(name)} ${clause(difference)}.`),
        ),
        ...when(
          drifted,
          `The two sides were built on different inputs or at different times, which also shows in ${names(drifted.map(({ name }) => name))}.`,
        ),
        ...when(
          clock,
          `Every build changes ${listed(
            clock.map((name) => quote.text(name)),
            8,
          )}.`,
        ),
      ],
    },
  ];
  const details = nodes
    .map((node) => (node.verdict === 'unchanged' ? { ...node, table: null } : node))
    .filter(({ name, table }) => editOf.get(name)?.logic.length || table?.status === 'different')
    .toSorted((a, b) => Number(b.verdict === 'changed') - Number(a.verdict === 'changed'))
    .map((node) => ({
      title: short(node.name),
      node,
      edit: editOf.get(node.name),
      remarks: [
        node.effect && node.causes.length > 1 ? `In all, this ${clause(node.effect)}.` : '',
        node.verdict !== 'unknown' && node.reason ? `It was not replayed: ${prose(node.reason, quote)}.` : '',
        node.apart ? `Apart from the change, the difference of the inputs ${clause(node.apart)}.` : '',
        node.inputsDiffer && node.table
          ? "The rows below compare the two tables, so they include the inputs' differences."
          : '',
      ].filter((remark) => remark !== ''),
    }));
  return { headline: headlineOf(review), sections: sections.filter(({ lines }) => lines.length > 0), details };
}

function headlineOf({ status, edits, nodes }: Review): string {
  const count = (verdict: string): number => nodes.filter((node) => node.hasTable && node.verdict === verdict).length;
  const unknown = counted(count('unknown'), 'table');
  if (status === 'changed')
    return `Data changes in ${counted(count('changed'), 'table')}${count('unknown') > 0 ? `, and may in ${count('unknown')} more` : ''}`;
  if (status === 'unknown') return `Could not tell whether data changes in ${unknown}`;
  return edits.length === 0 ? 'Nothing was edited' : 'No data changes';
}

function whatWasDone(edit: ReviewedEdit, quote: Quoting, named: (node: string) => string): string {
  const { kind, lines, logic, macros, file, renamedFrom } = edit;
  if (kind === 'added') return 'it is new';
  if (kind === 'rows') return file === undefined ? 'it has other rows' : `${quote.text(file)} was edited`;
  const written = lines.filter(({ isCompiled }) => !isCompiled || macros.length === 0);
  const where = written.some(({ isCompiled }) => isCompiled) ? ' of the compiled SQL' : '';
  const others = logic.filter((change) => change.kind !== 'sql' || lines.length + macros.length === 0);
  return listed(
    [
      ...(renamedFrom === undefined ? [] : [`it was renamed from ${named(renamedFrom)}`]),
      ...(macros.length > 0 ? [`the macro ${listed(macros.map((name) => quote.text(name)))} was edited`] : []),
      ...(written.length > MOST_LINES
        ? [`lines ${listed(written.map(({ line }) => String(line)))}${where} were edited`]
        : written.map(({ line, did }) => `line ${line}${where} ${deed(did, quote)}`)),
      ...others.map((change) => `its ${LOGIC_WORDS[change.kind]} changed`),
    ],
    Infinity,
  );
}

/** The verb is Driftline's, and the rest may quote SQL. */
function deed(did: string, quote: Quoting): string {
  if (/^(turned [a-z ]+ one|restructured the query|(added|dropped) distinct)$/.test(did)) return did;
  const [, from, to] = /^changed ((?:(?! to ).)+) to ((?:(?! to ).)+)$/.exec(did) ?? [];
  if (from && to) return `changed ${quote.text(from)} to ${quote.text(to)}`;
  const [, verb, rest] = /^([a-z]+(?: the (?:filter|columns?|condition))?) (.+)$/.exec(did) ?? [];
  return verb && rest ? `${verb} ${quote.text(rest)}` : quote.text(did);
}

/** Words and numbers stay prose. Any other word may be a user's, and is quoted. */
const prose = (text: string, quote: Quoting): string =>
  text.replaceAll(/\S+/g, (word) =>
    /^\(?(?:[A-Za-z']{1,20}|-?\d[\d,.]*%?)\)?[,.:]?$/.test(word) ? word : quote.text(word),
  );

const namesIn = ({ nodes, inputs, edits }: Review): string[] => [
  ...[...nodes, ...inputs].map(({ name }) => name),
  ...edits.flatMap(({ renamedFrom }) => renamedFrom ?? []),
];
