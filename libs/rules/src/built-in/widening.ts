import { typeName, type DataType } from '#model';

const UNITS = ['ms', 'us', 'ns'];
const MANTISSA_BITS = { 16: 11, 32: 24, 64: 53 };

/** Whether `to` holds every value of `from` exactly, and as the same sort of value. */
export function isWidening(from: DataType, to: DataType): boolean {
  if (from.kind === 'null' || typeName(from) === typeName(to)) return true;
  switch (to.kind) {
    case 'integer':
      return from.kind === 'integer' && to.bits > from.bits && (to.signed || !from.signed);
    case 'float':
      return from.kind === 'float'
        ? to.bits > from.bits
        : from.kind === 'integer' && from.bits <= MANTISSA_BITS[to.bits];
    case 'decimal': {
      const whole = to.precision - to.scale;
      if (from.kind === 'integer') return whole >= String(2n ** BigInt(from.bits - Number(from.signed))).length;
      return from.kind === 'decimal' && to.scale >= from.scale && whole >= from.precision - from.scale;
    }
    case 'time':
      return from.kind === 'time' && UNITS.indexOf(to.unit) > UNITS.indexOf(from.unit);
    case 'timestamp':
      if (from.kind === 'date') return !to.zoned;
      return from.kind === 'timestamp' && from.zoned === to.zoned && UNITS.indexOf(to.unit) > UNITS.indexOf(from.unit);
    case 'list':
      return from.kind === 'list' && isWidening(from.element, to.element);
    case 'map':
      return from.kind === 'map' && isWidening(from.key, to.key) && isWidening(from.value, to.value);
    case 'struct':
      return (
        from.kind === 'struct' &&
        from.fields.every((field) =>
          to.fields.some(({ name, type }) => name === field.name && isWidening(field.type, type)),
        )
      );
    default:
      return false;
  }
}
