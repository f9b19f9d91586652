import { EntitySchema, type EntitySchemaColumnOptions as Column } from 'typeorm';

export const serial: Column = { type: 'integer', primary: true, generated: 'increment' };
export const text: Column = { type: 'text' };
export const integer: Column = { type: 'integer' };
export const double: Column = { type: 'double precision' };
export const boolean: Column = { type: 'boolean' };
export const json: Column = { type: 'simple-json' };
export const nullable = (column: Column): Column => ({ ...column, nullable: true });
export const primary = (column: Column): Column => ({ ...column, primary: true });

export const entity = <T>(name: string, columns: Record<keyof T, Column>): EntitySchema<T> =>
  new EntitySchema<T>({ name, tableName: name, columns });
