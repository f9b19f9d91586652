import { diffReport } from '#datasets';
import { describeIf } from '../support/needs.js';
import { newTrinoSchema, onTrino, trinoUrl } from '../support/trino.js';

describeIf(trinoUrl, 'Trino', 'two schemas in Trino', () => {
  test('every table and view is compared', async () => {
    const [prod, dev] = [await newTrinoSchema(), await newTrinoSchema()];
    await onTrino(
      `create table ${prod}.orders as select 1 as id`,
      `create view ${dev}.orders as select 2 as id`,
      `create table ${dev}.fresh as select 1 as id`,
    );
    const { tables } = await diffReport(`${trinoUrl}/memory#${prod}`, `${trinoUrl}/memory#${dev}`, { dataset: true });
    expect(tables.map(({ name, status }) => `${name} ${status}`)).toEqual(['fresh rightOnly', 'orders different']);
  }, 120_000);
});
