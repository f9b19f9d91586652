import { counted, listed, MASKED, type Cell, type JoinFault, type Row } from '#model';

const KEYS_SHOWN = 2;

/** What went wrong in a join, as a clause without a full stop. */
export function joinSentence(fault: JoinFault): string {
  const { kind, input, on, rows, drops, keyCount } = fault;
  const columns = on.length > 1 ? `(${on.join(', ')})` : on.join('');
  const keys = keysText(fault);
  if (kind === 'fannedOut') {
    const hidden = `${counted(keyCount, 'value')} of ${columns}`;
    const repeated =
      on.length === 0 ? 'several matches for a row' : `${keys ? `${columns} ${keys}` : hidden} more than once`;
    return `${input} has ${repeated}, so the join adds ${counted(rows, 'row')}`;
  }
  return [
    `${counted(rows, 'row')} ${rows === 1 ? 'has' : 'have'} no match in ${input}`,
    on.length > 0 ? ` on ${listed(on, Infinity)} (${keys ?? counted(keyCount, 'key')})` : '',
    drops ? `, so ${rows === 1 ? 'it is' : 'they are'} dropped` : '',
  ].join('');
}

/** `N14228, N24211 and 40 more keys`. Undefined where masks leave nothing to show. */
function keysText({ kind, keys, keyCount }: JoinFault): string | undefined {
  if (keys.every((key) => Object.values(key).every((cell) => cell === MASKED))) return undefined;
  const shown = keys.slice(0, keyCount > KEYS_SHOWN + 1 ? KEYS_SHOWN : keyCount).map(keyText);
  const others = keyCount - shown.length;
  return listed(others > 0 ? [...shown, counted(others, kind === 'fannedOut' ? 'other' : 'more key')] : shown);
}

function keyText(key: Row): string {
  const cells = Object.values(key).map(cellText);
  return cells.length > 1 ? `(${cells.join(', ')})` : cells.join('');
}

/** Text is quoted where it would be misread bare: a stray space is often why it has no match. */
function cellText(cell: Cell): string {
  if (cell === null) return 'NULL';
  const isPlain = typeof cell === 'string' && /^[^\s\p{C},()"]+$/u.test(cell) && cell !== 'NULL';
  return isPlain ? cell : JSON.stringify(cell);
}
