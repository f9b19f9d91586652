import type { Engine } from '#engine';
import { DriftlineError, problemOf, type Problem } from '#model';
import { readError, type StateFile, type Table, type TableState } from '#sources';

const GONE = ['data_file_missing', 'rows_unavailable', 'unsupported_delta_feature', 'unsupported_iceberg_feature'];

/** Opens files of any state, and counts them. */
export class StateReader {
  private readonly locations = new Set<string>();

  constructor(readonly engine: Engine) {}

  get filesRead(): number {
    return this.locations.size;
  }

  async read<T>(state: TableState, files: StateFile[], work: (table: Table) => Promise<T>): Promise<T> {
    const table = await state.open(files);
    for (const { location } of table.files) this.locations.add(location);
    return work(table).catch((error: unknown) => {
      throw readError([table], error);
    });
  }
}

/** The problem, where an error says that old rows are gone. Any other error is thrown on. */
export function asTrailEnd(error: unknown): Problem {
  if (error instanceof DriftlineError && GONE.includes(error.code)) return problemOf(error);
  throw error;
}
