import type { Sql } from '#engine';
import { LOCAL_DIALECT } from '#engines';
import type { DataType, Form } from '#model';

import * as query from '#query';
export * from '#profile';
export { aggregateTable, filterTable, parseExpression, readValues, Workspace, type Expression } from '#engines';
export { all, same } from '#query';

export const canonical = (value: Sql, type: DataType, form: Form): Sql =>
  query.canonical(value, type, form, LOCAL_DIALECT);
