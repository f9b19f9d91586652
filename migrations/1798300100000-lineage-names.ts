import { Table, type MigrationInterface, type QueryRunner } from 'typeorm';
import { primary, text } from './columns.js';

export class LineageNames1798300100000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.createTable(
      new Table({
        name: 'pipeline_namespaces',
        columns: [primary(text('pipeline')), primary(text('environment')), text('namespace')],
      }),
    );
    await runner.createTable(
      new Table({ name: 'lineage_uses', columns: [primary(text('use')), primary(text('time')), text('receivedAt')] }),
    );
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.dropTable('lineage_uses');
    await runner.dropTable('pipeline_namespaces');
  }
}
