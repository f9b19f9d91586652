import { partsOf, type DataType, type Field } from './data-type.js';

/** The columns that masked `names` hide: those so named in any letter case, and those with such a field inside. */
export function maskedColumns(names: readonly string[], columns: readonly Field[]): string[] {
  const folded = new Set(names.map((name) => name.toLowerCase()));
  const isMasked = ({ name, type }: Field): boolean => folded.has(name.toLowerCase()) || holdsMasked(type);
  const holdsMasked = (type: DataType): boolean =>
    type.kind === 'struct' ? type.fields.some(isMasked) : partsOf(type).some((part) => holdsMasked(part.type));
  return columns.filter(isMasked).map(({ name }) => name);
}

export function hasNameInAnyCase(names: readonly string[], name: string): boolean {
  return names.some((other) => other.toLowerCase() === name.toLowerCase());
}
