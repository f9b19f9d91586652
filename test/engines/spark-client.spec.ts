import { execFileSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { join } from 'node:path';
import { inspect } from 'node:util';
import protobuf from 'protobufjs';
import descriptor from 'protobufjs/ext/descriptor/index.js';
import { SparkSession } from '../../libs/engines/src/spark/client/session.js';
import { parseAddress } from '../../libs/engines/src/spark/client/address.js';
import { Channel } from '../../libs/engines/src/spark/client/channel.js';
import { PROTOCOL } from '../../libs/engines/src/spark/client/protocol.js';
import { tempFolder } from '../support/folders.js';
import { describeIf } from '../support/needs.js';
import { writeParquet } from '../support/parquet.js';
import { sparkRelay, sparkToken } from '../support/spark-relay.js';

const url = process.env.TEST_SPARK_URL!;
const rows = (query: string) => SparkSession.with({ url }, (session) => session.rows(query));

// Importing these modules would take pandas and gRPC, so their serialized descriptor is read from the source.
const PRINT_DESCRIPTOR = `
import ast, sys
constants = (node.value for node in ast.walk(ast.parse(open(sys.argv[1]).read())) if isinstance(node, ast.Constant))
sys.stdout.buffer.write(max((value for value in constants if isinstance(value, bytes)), key=len))`;

describeIf(url, 'Spark', 'the Spark Connect client', () => {
  test("every field, value and method is as in pyspark's descriptors", () => {
    const files = ['base', 'relations', 'commands'].map((file) => {
      const path = join(process.env.TEST_SPARK_HOME!, 'proto', `${file}_pb2.py`);
      return descriptor.FileDescriptorProto.decode(execFileSync('python3', ['-c', PRINT_DESCRIPTOR, path]));
    });
    const last = (name = '') => name.split('.').at(-1);
    const factsOf = (scope: any, path = ''): string[] => [
      ...[...(scope.messageType ?? []), ...(scope.nestedType ?? [])].flatMap((type) =>
        factsOf(type, `${path}.${type.name}`),
      ),
      ...(scope.field ?? []).map(
        (field: any) =>
          `${path}.${field.name} = ${field.number}: ${field.label === 3 ? 'repeated' : ''} ${last(field.typeName) || field.type}`,
      ),
      ...(scope.enumType ?? []).flatMap((type: any) =>
        type.value.map((one: any) => `${path}.${one.name} = ${one.number}`),
      ),
      ...(scope.service ?? []).flatMap((service: any) =>
        service.method.map(
          (one: any) =>
            `${service.name}.${one.name} ${last(one.inputType)} ${last(one.outputType)} ${one.serverStreaming}`,
        ),
      ),
    ];
    // protobufjs names the entries of a map without the suffix.
    const theirs = new Set(
      files.flatMap((file) => factsOf(file)).map((fact) => fact.replace('OptionsEntry', 'Options')),
    );
    const root: any = protobuf.parse(PROTOCOL, { keepCase: true }).root.resolveAll();
    const ours = root.toDescriptor('proto3').file.flatMap((file: any) => factsOf(file));
    expect(ours.length).toBeGreaterThan(50);
    expect(ours.filter((fact: string) => !theirs.has(fact))).toEqual([]);
  });

  test('rows lose no digit', async () => {
    const [row] = await rows(`
      select 9223372036854775807 as big, 7 as small, -0.050 as cents, 99999999999999999999999999999999999999 as wide,
        0.1d as tenth, double('nan') as nan, float('-inf') as low, 'ünï \${x}' as text, x'00ff' as bytes, null as nothing,
        date '1969-12-31' as day, timestamp '9999-12-31 23:59:59.999999' as late, array(1L, null) as list,
        named_struct('a', 1.5, 'A', true) as struct, map('k', 2L) as map`);
    expect(row).toEqual({
      big: '9223372036854775807',
      small: 7,
      cents: '-0.050',
      wide: '99999999999999999999999999999999999999',
      tenth: 0.1,
      nan: 'NaN',
      low: '-Infinity',
      text: 'ünï ${x}',
      bytes: '00ff',
      nothing: null,
      day: -1,
      late: '253402300799999999',
      list: ['1', null],
      struct: { a: '1.5', A: true },
      map: [{ key: 'k', value: '2' }],
    });
  });

  test('a session has its own settings and views, and is released when its work fails', async () => {
    const file = await writeParquet(join(tempFolder(), 't.parquet'), 'select 5 as n');
    let identity = {};
    const work = SparkSession.with({ url }, async (session) => {
      identity = (session as any).link.identity;
      await session.createView('t', { format: 'parquet', paths: [file] });
      expect(await session.rows('select n, current_timezone() as zone from t')).toEqual([{ n: 5, zone: 'UTC' }]);
      await expect(rows('select * from t')).rejects.toThrow('TABLE_OR_VIEW_NOT_FOUND');
      await session.run('select n / 0 from t');
    });
    await expect(work).rejects.toMatchObject({
      code: 'spark_failed',
      message: expect.stringContaining('DIVIDE_BY_ZERO'),
    });
    const channel = new Channel(parseAddress(url));
    await expect(channel.call('Config', { ...identity, operation: { set: {} } }, 30_000)).rejects.toThrow(
      'SESSION_CLOSED',
    );
    channel.close();
  });

  test('a file that Spark does not see is an error that says where snapshots must be', async () => {
    const paths = [join(tempFolder(), 'absent.parquet')];
    await expect(
      SparkSession.with({ url }, (session) => session.createView('t', { format: 'parquet', paths })),
    ).rejects.toMatchObject({ code: 'spark_cannot_read', message: expect.stringContaining('DRIFTLINE_SNAPSHOT_URL') });
  });

  test('a wrong token is refused, and not repeated', async () => {
    const wrong = url.replace(sparkToken, 'wrong-token');
    const error = await SparkSession.with({ url: wrong }, async () => undefined).catch((thrown) => thrown);
    expect(error.code).toBe('spark_unauthorized');
    expect(inspect(error)).not.toContain('wrong-token');
  });

  test('aborting stops the job', async () => {
    // The test server runs its tasks in its own process, so a property shows how far this one has come.
    const property = randomUUID();
    const controller = new AbortController();
    const endless = SparkSession.with({ url, signal: controller.signal }, async (session) => {
      // Spark 4.0.1's compiled `range`, alone in its stage, does not notice that its task was killed.
      await session.run('set spark.sql.codegen.wholeStage = false');
      return session.rows(`
        select id from range(0, 1000000000, 1, 1)
        where java_method('java.lang.System', 'setProperty', '${property}', string(id)) = 'never'`);
    });
    await SparkSession.with({ url }, async (session) => {
      const progress = async () =>
        (await session.rows(`select java_method('java.lang.System', 'getProperty', '${property}', '') as at`))[0]!.at;
      while ((await Promise.race([progress(), endless])) === '');
      controller.abort(new Error('enough'));
      await expect(endless).rejects.toThrow('enough');
      let [before, now] = [null, await progress()] as unknown[];
      for (let looks = 0; looks < 20 && before !== now; looks++) [before, now] = [now, await progress()];
      expect(now).toBe(before);
    });
  });

  test('a clean-up runs after an abort', async () => {
    const view = `v${randomUUID().replaceAll('-', '')}`;
    const controller = new AbortController();
    await SparkSession.with({ url }, async (watcher) => {
      const views = async () => (await watcher.rows(`show views in global_temp like '${view}'`)).length;
      await SparkSession.with({ url, signal: controller.signal }, async (session) => {
        await session.run(`create global temporary view ${view} as select 1`);
        expect(await views()).toBe(1);
        controller.abort();
        await session.cleanUp(`drop view global_temp.${view}`);
      });
      expect(await views()).toBe(0);
    });
  });

  test('a connection that breaks before a query arrives, and again in its rows, loses and doubles none', async () => {
    const relay = await sparkRelay();
    const cuts: string[] = [];
    let received = 0;
    relay.drops = (bytes, way) => {
      const isDue = way === 'request' ? bytes.includes('range(') : (received += bytes.length) > 300_000;
      return isDue && !cuts.includes(way) && cuts.push(way) > 0;
    };
    const found = await SparkSession.with({ url: relay.url }, (session) =>
      session.rows<{ id: string }>('select id from range(0, 80000, 1, 8)'),
    );
    relay.close();
    expect(cuts).toEqual(['request', 'response']);
    expect(found.map(({ id }) => id).join()).toBe(Array.from({ length: 80_000 }, (_, id) => id).join());
  });

  test('a server that stays away is an error that names it', async () => {
    const relay = await sparkRelay();
    const work = SparkSession.with({ url: relay.url, patienceMs: 300 }, (session) => {
      relay.drops = () => true;
      return session.rows('select 1');
    });
    await expect(work).rejects.toMatchObject({
      code: 'spark_unavailable',
      message: expect.stringContaining(`Spark at 127.0.0.1:${relay.port} does not answer`),
    });
    relay.close();
  });
});
