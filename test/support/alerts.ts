import { deliverNow } from '#alerts';
import { createSilence } from '#history';
import { SilenceInput } from '#model';
import { newProject, orders } from './project.js';

/** Runs of a node with no table, which are quick to check. */
export const WELL = { table: undefined };
export const FAILED = { table: undefined, status: 'failed' };

export const SECRET = `whsec_${Buffer.alloc(32, 7).toString('base64')}`;

/** From a first run of 1000 rows, these settings make 800 a warning and 100 a failure. */
export const BY_ROW_COUNT = { rules: { rowCount: { warn: '10%', fail: '50%' } } };

/** A project with these routes, whose `deliver` does what a plain check does after its run. */
export async function alertingProject(databaseUrl: string, alerts: object[], settings: object = {}) {
  const project = await newProject(databaseUrl, { alerts, ...settings });
  const deliver = async (env: NodeJS.ProcessEnv = {}, scope = { pipeline: 'shop', environment: 'default' }) =>
    deliverNow(await project.context(), scope, env);
  return {
    ...project,
    deliver,
    async check(rows: number) {
      await project.run({ orders: orders(rows) });
      return deliver();
    },
    silence: (input: object) => project.history.write((db) => createSilence(db, SilenceInput.parse(input), new Date())),
    rows: (table: string) => project.history.read((db) => db.query(`select * from ${table}`)),
  };
}
