import type { MigrationInterface, QueryRunner } from 'typeorm';

/** An incident may have any number of messages, so each records its kind and what it told. */
export class IncidentUpdates1798300200000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query('alter table deliveries add column told text');
    await runner.query(`alter table deliveries add column kind text not null default 'opened'`);
    await runner.query(`update deliveries set kind = 'escalated' where step = 1`);
    await runner.query(`update deliveries set kind = 'resolved' where step = 2`);
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query(`delete from deliveries where kind = 'updated'`);
    await runner.query(`update deliveries set step = 1 where kind = 'escalated'`);
    await runner.query(`update deliveries set step = 2 where kind = 'resolved'`);
    await runner.query('alter table deliveries drop column kind');
    await runner.query('alter table deliveries drop column told');
  }
}
