import { Raw } from 'typeorm';
import type { Db } from '../database/database.js';
import type { NodeRecord } from '../records.js';
import { readNodes } from './stored-nodes.js';

/** The records of every pipeline's nodes that pinned the table at `uri`, newest first. */
export async function nodesOfTable(db: Db, environment: string, uri: string): Promise<NodeRecord[]> {
  const pin = Raw((column) => `replace(${column}, :uri, '') <> ${column}`, { uri: JSON.stringify(uri) });
  const nodes = await readNodes(db, { where: { environment, pin }, order: { startedAt: 'DESC', runPk: 'DESC' } });
  return nodes.filter((node) => node.pin?.uri === uri);
}
