import { Table, type MigrationInterface, type QueryRunner } from 'typeorm';
import { primary, text } from './columns.js';

export class ConfigRefusals1798800500000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    const columns = [primary(text('id')), text('refusal'), text('expires')];
    await runner.createTable(new Table({ name: 'config_refusals', columns }));
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.dropTable('config_refusals');
  }
}
