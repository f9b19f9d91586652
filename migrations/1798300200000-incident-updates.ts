import type { MigrationInterface, QueryRunner } from 'typeorm';

/** Makes room for any number of messages before an incident's resolution, and records what each one told. */
export class IncidentUpdates1798300200000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query('alter table deliveries add column told text');
    await runner.query('update deliveries set step = 1000000000 where step = 2');
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('delete from deliveries where step between 2 and 999999999');
    await runner.query('update deliveries set step = 2 where step = 1000000000');
    await runner.query('alter table deliveries drop column told');
  }
}
