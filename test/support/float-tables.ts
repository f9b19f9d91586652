const table = (row: string) => `from (values (1, ${row})) t(id, noise, narrowed, whole, tiny, pair)`;

/** Two tables of one row, and what the default tolerance makes of them on every engine. */
export const FLOAT_TABLES = {
  left: table(`0.1::double + 0.2::double, 0.1::double, 1e15::double, 1.5::double, {a: 1.5::float, b: 1.5::double}`),
  right: table(`0.3::double, 0.1::float, 1e15::double + 1, 1.5000001::double, {a: 1.500001::float, b: 1.5::double}`),
  changedByColumn: { whole: 1, tiny: 1 },
  forgivingRtol: { whole: 1e-15, tiny: 1e-7 },
};
