import type { MigrationInterface, QueryRunner } from 'typeorm';

const COLUMNS = ['lineage', 'question', 'proof', 'renames', 'carries'];

export class NodeProof1798700000000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    for (const column of COLUMNS) await runner.query(`alter table nodes add column ${column} text`);
  }

  async down(runner: QueryRunner): Promise<void> {
    for (const column of COLUMNS) await runner.query(`alter table nodes drop column ${column}`);
  }
}
