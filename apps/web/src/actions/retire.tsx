import type { ReactNode } from 'react';
import type { AttentionRow } from '#model';
import { pipelineUrl, request } from '../server/api.js';
import { useMay } from '../server/may.js';
import { Confirm, ConfirmedAction, filledIn } from './confirmed-action.js';

/** Says that a pipeline was meant to stop, or takes that back. */
export function Retire({ row }: { row: AttentionRow }): ReactNode {
  if (!useMay('write', row.pipeline)) return null;
  const isRetired = row.status === 'retired';
  const word = isRetired ? 'Restore' : 'Retire';
  const act = (fields: FormData): Promise<Response> =>
    isRetired
      ? request(pipelineUrl(row, ['retirement'], filledIn(fields)), { method: 'DELETE' })
      : request(pipelineUrl(row, ['retirement']), { method: 'POST', body: JSON.stringify(filledIn(fields)) });
  return (
    <ConfirmedAction label={word} title={`${word} ${row.pipeline}?`} act={act}>
      <p>
        {isRetired
          ? 'It needs attention again for as long as it does not run.'
          : 'It stops asking for attention and keeps its history. Its next run restores it.'}
      </p>
      <Confirm word={word} />
    </ConfirmedAction>
  );
}
