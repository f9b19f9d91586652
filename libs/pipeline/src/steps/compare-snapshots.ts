import { compareOnChosenEngine } from '#diff';
import { compareProfiles } from '#profile';
import type { Engine } from '#engine';
import type { History, Snapshot, SnapshottedNode, UnsavedNode } from '#history';
import { counted, DriftlineError, problemOf, tableDiffOf, type Problem, type TableDiff, type TablePin } from '#model';
import type { TableSettings } from '#model';
import type { Handling } from '#query';
import { sourceOf, versionOf, operationsBetween, type Table } from '#sources';
import { diffPaired, optionsOf } from '../names/pair-rows.js';
import { renamedColumns, withRenamedColumns } from '../names/renamed-columns.js';
import { optionsFor } from './node-options.js';
import { openPinned, pinOfRows } from './kept-rows.js';

/** What can be said of a node's table where there are not two snapshots to compare. */
export function trivialDiff(before: UnsavedNode | null, after: UnsavedNode): TableDiff | null {
  const known = sidesOf(before, after);
  if (after.error) return failedDiff(before, after, after.error);
  const { relation, status, table } = after.node;
  if (relation !== undefined && table === undefined && status === 'success') {
    const skippedReason = `Driftline cannot read this run's rows of ${relation}, so only the node's logic and status were compared.`;
    return tableDiffOf({
      ...known,
      status: 'skipped',
      skippedReason,
      warnings: [{ code: 'table_unreadable', message: skippedReason }],
    });
  }
  if (after.snapshot === null) return null;
  try {
    optionsFor(after.settings, [after.snapshot.side]);
    return tableDiffOf({ ...known, status: 'rightOnly' });
  } catch (typo) {
    return tableDiffOf({ ...known, status: 'error', error: problemOf(typo) });
  }
}

/** Compares a node's two snapshots by their rows or, where those are gone, by their profiles. */
export async function compareSnapshots(
  engine: Engine,
  history: History,
  before: SnapshottedNode,
  after: SnapshottedNode,
  given: Pick<Handling, 'observe' | 'countsOnly'> = {},
): Promise<TableDiff> {
  const [left, right] = [before.snapshot, after.snapshot];
  const sides = { left: left.side, right: right.side };
  const replaced = replacedTable(before.pin, after.pin);
  const leftRows = await openRows(engine, history, before, after.pin, after.settings);
  const rightRows = await openRows(engine, history, after, before.pin);
  if ('code' in leftRows || 'code' in rightRows) {
    const gone = [leftRows, rightRows].filter((rows) => 'code' in rows).slice(0, 1);
    const renames = await renamedColumns(history, before, after, [], () => Promise.resolve(null));
    const { options } = optionsOf(before, after);
    const diff = withRenamedColumns(compareProfiles(after.name, left, right, options), renames);
    return { ...diff, warnings: [...replaced, ...gone, ...diff.warnings] };
  }
  const handling = { ...given, uniqueKeys: { left: left.uniqueKey, right: right.uniqueKey } };
  const diff = await diffPaired(engine, history, [before, after], [leftRows, rightRows], (options) =>
    compareOnChosenEngine(engine, after.name, leftRows, rightRows, options, handling),
  );
  const operations = given.countsOnly ? [] : await operationsBetween(engine, leftRows.pin, rightRows.pin);
  return {
    ...diff,
    ...sides,
    operations,
    warnings: [...replaced, ...diff.warnings, ...unseenRepeats(diff, right)],
  };
}

/** The diff does not look into files that both sides share. The profile does. */
function unseenRepeats({ warnings }: TableDiff, { profile: { repeatedKeys } }: Snapshot): Problem[] {
  if (!repeatedKeys || warnings.some(({ code }) => code === 'duplicate_keys')) return [];
  return [
    {
      code: 'duplicate_keys',
      message: `The key is not unique: ${counted(repeatedKeys, 'row')} beyond the first of each key.`,
    },
  ];
}

/** A table that is recreated counts its versions from 0 again, so only its id tells. */
function replacedTable(left: TablePin, right: TablePin): Problem[] {
  const [was, now] = [versionOf(left)?.tableId, versionOf(right)?.tableId];
  const isSamePlace = left.uri === right.uri || (left.name !== undefined && left.name === right.name);
  if (!was || !now || !isSamePlace || was === now) return [];
  const message =
    `The ${sourceOf(right).noun} table at ${right.name ?? right.uri} was dropped and written anew between the two runs: ` +
    `its id changed from ${was} to ${now}.`;
  return [{ code: 'table_replaced', message }];
}

/** The diff of a table that could not be compared. */
export function failedDiff(before: UnsavedNode | null, after: UnsavedNode, error: Problem): TableDiff {
  return tableDiffOf({ ...sidesOf(before, after), status: 'error', error });
}

function sidesOf(before: UnsavedNode | null, after: UnsavedNode): Pick<TableDiff, 'name' | 'left' | 'right'> {
  return { name: after.name, left: before?.snapshot?.side ?? null, right: after.snapshot?.side ?? null };
}

/** A snapshot's rows, or the warning that says why they are gone. */
export async function openRows(
  engine: Engine,
  history: History,
  record: SnapshottedNode,
  other: TablePin,
  settings: TableSettings = record.settings,
): Promise<Table | Problem> {
  const gone = (reason: string): Problem => ({
    code: 'rows_unavailable',
    message: `Profiles were compared, because the rows of run ${record.runId} are not there. ${reason}`,
  });
  const { rows }: Snapshot = record.snapshot;
  if (rows.kept === 'none') return gone('They were not stored, or have been pruned.');
  try {
    const pin = await pinOfRows(engine, history, record, settings);
    return await openPinned(engine, record, pin, rows).catch((error: unknown) => {
      // A table keeps its id and its versions when its folder is moved, or its catalog renames it.
      const moved =
        versionOf(pin)?.tableId === versionOf(other)?.tableId && (pin.uri !== other.uri || pin.name !== other.name);
      if (!moved || rows.kept !== 'pinned') throw error;
      return openPinned(engine, record, { ...pin, uri: other.uri, name: other.name }, rows);
    });
  } catch (error) {
    if (!(error instanceof DriftlineError)) throw error;
    return gone(error.message);
  }
}
