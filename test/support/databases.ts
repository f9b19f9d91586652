import { randomUUID } from 'node:crypto';
import pg from 'pg';
import { describeIf } from './needs.js';

export const postgresUrl = process.env.TEST_POSTGRES_URL;

export async function onServer(statement: string, url = postgresUrl) {
  const client = new pg.Client(url);
  await client.connect();
  try {
    return (await client.query(statement)).rows;
  } finally {
    await client.end();
  }
}

const made: string[] = [];

afterAll(async () => {
  for (const name of made) await onServer(`drop database ${name} with (force)`);
});

/** The URL of a new, empty database, which is dropped when the test file ends. */
export async function newPostgresDatabase(options = '') {
  const name = `test_${randomUUID().replaceAll('-', '')}`;
  await onServer(`create database ${name} ${options}`);
  made.push(name);
  return new URL(`/${name}`, postgresUrl).href;
}

/** Runs a suite on the embedded database, whose URL is empty, and again on PostgreSQL. */
export function describeDatabases(title: string, suite: (newDatabaseUrl: () => Promise<string>) => void) {
  describeIf(true, '', `${title}, embedded`, () => suite(async () => ''));
  describeIf(postgresUrl, 'PostgreSQL', `${title}, on PostgreSQL`, () => suite(newPostgresDatabase));
}
