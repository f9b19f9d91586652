import { Table, type MigrationInterface, type QueryRunner } from 'typeorm';
import { primary, text } from './columns.js';

export class FileDifferences1798910000000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    const columns = [primary(text('hash')), text('base'), text('parts'), text('wholeCopy')];
    const indices = [
      { name: 'file_differences_by_base', columnNames: ['base'] },
      { name: 'file_differences_by_copy', columnNames: ['wholeCopy'] },
    ];
    await runner.createTable(new Table({ name: 'file_differences', columns, indices }));
    await runner.createTable(new Table({ name: 'shrunk_snapshots', columns: [primary(text('uuid'))] }));
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.dropTable('shrunk_snapshots');
    await runner.dropTable('file_differences');
  }
}
