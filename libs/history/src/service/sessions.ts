import type { Db } from '../database/database.js';
import { select } from '../database/select.js';

/** A person's sign-in. It holds their groups and not their roles, which are the config's to give. */
export interface Session {
  /** Of the cookie's secret, so that a copy of the history signs nobody in. */
  digest: string;
  issuer: string;
  name: string;
  groups: string[];
  until: string;
}

/** Also forgets the sessions that have expired. */
export async function beginSession(db: Db, { groups, ...session }: Session, now: Date): Promise<void> {
  await db.createQueryBuilder().delete().from('sessions').where('until <= :now', { now: now.toISOString() }).execute();
  const row = { ...session, memberships: JSON.stringify(groups) };
  await db.createQueryBuilder().insert().into('sessions', Object.keys(row)).values(row).execute();
}

export async function findSession(db: Db, digest: string, now: Date): Promise<Session | undefined> {
  const rows = await select<Omit<Session, 'groups'> & { memberships: string }>(
    db,
    'select digest, issuer, name, memberships, until from sessions where digest = :digest and until > :now',
    { digest, now: now.toISOString() },
  );
  return rows.map(({ memberships, ...session }) => ({ ...session, groups: JSON.parse(memberships) as string[] }))[0];
}

export async function endSession(db: Db, digest: string): Promise<void> {
  await db.createQueryBuilder().delete().from('sessions').where('digest = :digest', { digest }).execute();
}
