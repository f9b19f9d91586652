import { DriftlineError } from '#model';

/** What a user's expression is for, which decides what it may hold and how its errors read. */
export interface Usage {
  kind: 'condition' | 'aggregate';
  /** The setting that holds it. */
  setting: string;
}

export const WHERE: Usage = { kind: 'condition', setting: 'where' };

const KINDS = {
  condition: {
    code: 'invalid_where',
    advice: "Write one condition on the table's columns, such as: country = 'JP' and qty > 0.",
  },
  aggregate: {
    code: 'invalid_measure',
    advice: "Write one aggregate of the table's columns, such as: sum(amount) filter (where qty > 0).",
  },
};

export function invalidExpression({ kind, setting }: Usage, fault: string, cause?: unknown): DriftlineError {
  return new DriftlineError(KINDS[kind].code, `"${setting}" ${fault}. ${KINDS[kind].advice}`, { cause });
}

export function maskedInExpression({ kind, setting }: Usage, column: string): DriftlineError {
  const results = kind === 'condition' ? 'counts' : 'result';
  const message = `"${setting}" names the masked column "${column}", so its ${results} would reveal the values. Take it out of "${setting}" or out of "mask".`;
  return new DriftlineError(KINDS[kind].code, message);
}
