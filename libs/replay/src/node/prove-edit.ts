import { touchedBy } from '#logic';
import { changesValues, type EditProof, type Effect } from '#model';
import type { Table } from '#sources';
import { measureEffect } from '../effect.js';
import { notReplayed } from '../sandbox/not-replayed.js';
import { changesAnything, linesOf } from './edited-lines.js';
import { merged } from './merged.js';
import type { Extent, ReplayedNode } from './replayed-node.js';
import { couldGive } from './row-order.js';
import { queryOf, type RunVersions } from './versions.js';

/** What a node's edit did: its old SQL against its new, both on this run's inputs. The node has passed its check. */
export async function replayEdit(node: ReplayedNode, extent: Extent): Promise<Extract<EditProof, { basis: 'replay' }>> {
  const { sandbox } = node;
  const [wasPartial, isPartial] = [await node.readsItself('baseline'), await node.readsItself('now')];
  if (isPartial ? !wasPartial : wasPartial && extent === 'table') {
    throw notReplayed('one run built its whole table, and the other only added to it');
  }
  const [old, now] = [await node.rerun('baseline'), await node.replay('now')];
  if (old.result.rows + now.rows === 0) throw notReplayed('its SQL gave no rows to compare');

  // The sandbox's clock stands, so an edit to a column that reads it still shows. Only chance must be left out.
  const wasVolatile = await node.volatileIn('baseline');
  const volatile = (await node.volatileIn('now')).filter((name) => wasVolatile.includes(name));
  const options = node.without(await ofChance(node, old.result, volatile));
  const between = async (without: Table, changed: Table): Promise<Effect> => {
    const tables = extent === 'batch' ? await merged(node, without, changed) : undefined;
    if (!tables) return measureEffect(sandbox.engine, without, changed, options);
    // The rows that stay as they were have an earlier run's clock.
    return measureEffect(sandbox.engine, ...tables, node.without(volatile));
  };

  let effect = await between(old.result, now);
  const isOverwritten = node.version('now').node.config?.['incremental_strategy'] === 'insert_overwrite';
  if (extent === 'batch' && isOverwritten && effect.added + effect.removed > 0) {
    throw notReplayed('its two versions write different rows, and it replaces whole partitions');
  }
  const isByOrder = await couldGive(sandbox, old, now, effect, options);
  if (isByOrder === 'unknown') throw notReplayed("most of its rows depend on the order of its inputs' rows");
  if (isByOrder) effect = { ...effect, added: 0, removed: 0, changed: 0, columns: [] };

  const failed = (): undefined => undefined;
  const lines = !changesAnything(effect)
    ? []
    : await linesOf(node.version('baseline'), node.version('now'), async ({ only, without }) => ({
        alone: await node
          .replayText(only)
          .then((result) => between(old.result, result))
          .catch(failed),
        last: await node
          .replayText(without)
          .then((result) => between(result, now))
          .catch(failed),
      }));
  const leftOut = volatile.filter((name) => !effect.columns.some((column) => column.name === name));
  return { basis: 'replay', effect, lines, leftOut };
}

/** Those of the columns in which a second run of the old SQL differs from the first. */
async function ofChance(node: ReplayedNode, first: Table, columns: string[]): Promise<string[]> {
  if (columns.length === 0) return [];
  const { sandbox } = node;
  const second = await sandbox.table(await node.select('old'));
  const again = { ...second, columns: first.columns };
  const differing = [];
  for (const column of columns) {
    const exclude = first.columns.map(({ name }) => name).filter((name) => name !== column);
    if (changesValues(await measureEffect(sandbox.engine, first, again, { exclude }))) differing.push(column);
  }
  return differing;
}

/** What the parser can tell of an edit that was not replayed. */
export async function readEdit(run: RunVersions, name: string, reason: string): Promise<EditProof> {
  const { now, baseline } = run.get(name) ?? {};
  if (now?.sql === undefined || baseline?.sql === undefined) return { basis: 'none', reason };
  const touches = await touchedBy(queryOf(run, name, 'baseline'), queryOf(run, name, 'now'));
  return touches
    ? { basis: 'columns', reason, touches, lines: await linesOf(baseline, now) }
    : { basis: 'none', reason };
}
