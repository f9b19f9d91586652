import { userInfo } from 'node:os';
import { claimTick, endSilence, insertRun, lockPipeline } from '#history';
import { AttentionPage, IncidentStory } from '#model';
import { listAttention } from '#pipeline';
import { problemIn, startApi, type Api } from '../support/api.js';
import { describeDatabases } from '../support/databases.js';
import { FIXED_ROW_COUNT, orders } from '../support/project.js';

const HOUR_MS = 3_600_000;

/** Sound runs, one every `hours`, of which the last was `agoHours` ago. */
async function ranEvery({ runtime }: Api, pipeline: string, hours: number, count: number, agoHours: number) {
  await runtime.history.write(async (db) => {
    await lockPipeline(db, pipeline);
    for (let index = 0; index < count; index++) {
      const at = new Date(Date.now() - (agoHours + index * hours) * HOUR_MS).toISOString();
      const times = { startedAt: at, recordedAt: at, concludedAt: at, acceptedAt: null };
      const verdict = {
        status: 'ok' as const,
        failing: false,
        baselineId: null,
        summary: '',
        sources: [],
        findings: 0,
      };
      const facts = { fingerprint: '', backfilled: false, gitCommit: null, masks: [] };
      await insertRun(db, { pipeline, environment: 'default', id: String(index), ...times, ...verdict, ...facts });
    }
  });
}

describeDatabases('the person on call', (newDatabaseUrl) => {
  test('sees what needs attention first, and can search, filter, page, silence and retire', async () => {
    const pipelines = { never: { owner: 'ops' }, watched: { schedule: '0 * * * *' } };
    const api = await startApi({ databaseUrl: await newDatabaseUrl(), config: { rules: FIXED_ROW_COUNT, pipelines } });
    await api.run({ a: orders(1000), b: orders(10) });
    await api.run({ a: orders(100), b: orders(10) });
    await ranEvery(api, '100%_Fine', 24, 10, 2);
    await ranEvery(api, 'halted', 1, 40, 24 * 9);
    await ranEvery(api, 'watched', 24, 10, 24 * 9);
    await api.runtime.history.write((db) => claimTick(db, 'watch default watched', new Date()));
    const attention = async (query = '') => AttentionPage.parse((await api.get(`/v1/attention?${query}`)).json);
    const rows = async (query?: string) => (await attention(query)).items.map((row) => `${row.pipeline} ${row.status}`);

    const all = ['shop fail', 'halted stopped', 'never waiting', '100%_Fine ok', 'watched ok'];
    expect(await rows()).toEqual(all);
    expect((await api.pages('/v1/attention?limit=2')).flat().map((row) => `${row.pipeline} ${row.status}`)).toEqual(
      all,
    );
    expect(await attention('status=fail,stopped')).toMatchObject({
      total: 2,
      counts: { fail: 1, stopped: 1, waiting: 1, ok: 2, warn: 0 },
      owners: ['ops', 'sales'],
      items: [
        {
          owner: 'sales',
          incident: { source: 'a' },
          lastRun: { id: '2' },
          recent: [{ status: 'fail' }, { status: 'ok' }],
        },
        { usualGapMs: expect.closeTo(HOUR_MS, -4) },
      ],
    });
    for (const search of ['%25', '_', '0%25_fINE']) expect(await rows(`search=${search}`)).toEqual(['100%_Fine ok']);
    expect(await rows('owner=ops')).toEqual(['never waiting']);
    expect(await rows('environment=other')).toEqual([]);
    expect(problemIn(await api.get('/v1/attention?status=green'))).toBe('400 invalid_request');
    const own = await listAttention(
      api.runtime,
      { limit: 9 },
      { name: 'ops', via: 'token', grants: [{ role: 'read', pipelines: ['ha*'] }] },
    );
    expect(own).toMatchObject({ total: 1, owners: [], counts: { fail: 0 } });
    const later = await listAttention(
      { ...api.runtime, now: new Date(Date.now() + 2 * HOUR_MS) },
      { limit: 9, search: 'watched' },
    );
    expect(later.items).toMatchObject([{ status: 'stopped' }]);

    const partial = [
      { name: 'a', status: 'skipped' },
      { name: 'b', table: 'b.parquet', key: ['id'] },
    ];
    expect((await api.run({}, { nodes: partial, startedAt: '2026-01-02T01:00:00Z' })).status).toBe('ok');
    await api.post('/v1/silences', { pipeline: 'shop', duration: '1h' });
    expect((await attention()).items.slice(0, 2)).toMatchObject([
      { pipeline: 'halted' },
      { status: 'fail', silenced: true },
    ]);

    expect((await api.post('/v1/pipelines/halted/retirement', { comment: 'Replaced' })).json).toEqual({
      retired: true,
    });
    expect((await rows()).at(-1)).toBe('halted retired');
    await api.send('DELETE', '/v1/pipelines/halted/retirement');
    expect((await rows())[0]).toBe('halted stopped');
    expect(problemIn(await api.post('/v1/pipelines/nothing/retirement'))).toBe('404 unknown_pipeline');
  });

  test('a silence is ended once, though the earlier of two requests is served last', async () => {
    const api = await startApi({ databaseUrl: await newDatabaseUrl() });
    const { id } = (await api.post('/v1/silences', { pipeline: 'shop', duration: '1h' })).json;
    const now = Date.now();
    for (const at of [now + 1, now]) await api.runtime.history.write((db) => endSilence(db, id, new Date(at)));
    expect((await api.get('/v1/audit?action=silence.ended')).json.items).toHaveLength(1);
  });

  test('previews and accepts one incident, and its story and the audit say who and why', async () => {
    const api = await startApi({ databaseUrl: await newDatabaseUrl(), config: { rules: FIXED_ROW_COUNT } });
    await api.run({ a: orders(1000), b: orders(1000) });
    const { findings } = await api.run({ a: orders(800), b: orders(100) });
    const [a, b] = ['a', 'b'].map((name) => findings.find(({ node }: { node: string }) => node === name));
    const path = `/v1/incidents/${a.incidentId}`;
    const preview = (await api.get(`${path}/acceptance`)).json;
    expect(preview).toMatchObject({
      run: { id: '2' },
      closes: [{ id: a.id }],
      incidents: [{ id: a.incidentId }],
      leavesOpen: [{ id: b.id }],
    });

    await api.run({ a: orders(100), b: orders(100) });
    expect(problemIn(await api.post(`${path}/accept`, { findings: [a.id], run: '2' }))).toBe('409 acceptance_changed');
    expect(problemIn(await api.post('/v1/pipelines/shop/runs/3/accept', { findings: [a.id] }))).toBe(
      '409 acceptance_changed',
    );

    const twice = <T>(send: () => Promise<T>) => Promise.all([send(), send()]);
    const silences = await twice(() =>
      api.post('/v1/silences', { incidentId: a.incidentId, duration: '2h', comment: 'Looking' }),
    );
    expect(silences[0].json).toEqual(silences[1].json);
    expect((await api.get(path)).json.silences).toHaveLength(1);
    await twice(() => api.send('DELETE', `/v1/silences/${silences[0].json.id}?comment=Found`));
    const answers = await twice(() => api.post(`${path}/accept`, { findings: [a.id], run: '3', comment: 'Meant' }));
    expect(answers.map(({ json }) => json.resolved.length).toSorted((x, y) => x - y)).toEqual([0, 1]);

    const story = IncidentStory.parse((await api.get(path)).json);
    expect(story).toMatchObject({ resolution: 'accepted', evidence: { id: '3' }, silences: [] });
    expect(story.timeline.map(({ kind, comment }) => comment ?? kind)).toEqual([
      'run',
      'run',
      'opened',
      'worse',
      'Looking',
      'Found',
      'Meant',
      'resolved',
    ]);
    const actor = userInfo().username;
    expect((await api.pages('/v1/audit?limit=2')).flat()).toMatchObject([
      { action: 'incident.accepted', actor, comment: 'Meant', target: a.incidentId, summary: 'Accepted rowCount on a' },
      { action: 'silence.ended', actor, comment: 'Found' },
      { action: 'silence.created', actor, comment: 'Looking' },
    ]);
    expect((await api.get('/v1/audit?action=silence.ended')).json.items).toHaveLength(1);

    const bare = await fetch(`${api.url}/v1/findings/${b.id}/accept`, { method: 'POST' });
    expect(await bare.json()).toMatchObject({ run: { id: '3', accepted: true } });
    expect(problemIn(await api.post('/v1/findings/none/accept'))).toBe('404 finding_not_found');
  });
});
