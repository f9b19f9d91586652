import { Table, type MigrationInterface, type QueryRunner } from 'typeorm';
import { primary, text } from './columns.js';

/** Lists the pipelines whose runs were stored when no check removed anything. */
export class AwaitingPrune1798920100000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    const columns = [primary(text('pipeline')), primary(text('environment'))];
    await runner.createTable(new Table({ name: 'awaiting_prune', columns }));
    await runner.query('insert into awaiting_prune select distinct pipeline, environment from runs');
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.dropTable('awaiting_prune');
  }
}
