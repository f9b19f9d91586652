import { DataSource, type DataSourceOptions, type QueryRunner } from 'typeorm';
import { DriftlineError } from '#model';
import { migrations } from '../../../../migrations/index.js';
import { entities } from './schema.js';

/** Connects and calls `migrate`. If that fails, nothing is left open. */
export async function openSource(
  options: DataSourceOptions,
  migrate: (source: DataSource) => Promise<void>,
): Promise<DataSource> {
  const source = await new DataSource({ ...options, entities, migrations }).initialize();
  try {
    await migrate(source);
    return source;
  } catch (error) {
    await source.destroy();
    throw error;
  }
}

/** Whether migrations are due. A history that a later release has changed is refused, not misread. */
export async function isBehind(source: DataSource, runner: QueryRunner): Promise<boolean> {
  if (!(await runner.hasTable('migrations'))) return true;
  const done: { name: string }[] = await runner.query('select name from migrations');
  if (done.some(({ name }) => !migrations.some((known) => known.name === name))) {
    const where = source.options.type === 'postgres' ? 'The history database' : String(source.options.database);
    throw new DriftlineError(
      'history_too_new',
      `${where} was written by a later Driftline. Upgrade Driftline to open it.`,
    );
  }
  return done.length < migrations.length;
}
