import { Table, type MigrationInterface, type QueryRunner } from 'typeorm';
import { primary, text } from './columns.js';

export class RetentionPolicies1798300500000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    const columns = [primary(text('pipeline')), primary(text('environment')), text('policy')];
    await runner.createTable(new Table({ name: 'retention_policies', columns }));
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.dropTable('retention_policies');
  }
}
