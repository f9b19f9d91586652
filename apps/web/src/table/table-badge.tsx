import type { ReactNode } from 'react';
import type { RunStatus, TableDiff } from '#model';
import { capitalized, STATUS_WORDS } from '#report';
import { Badge } from '../parts/badge.js';

const TONES: Record<TableDiff['status'], RunStatus> = {
  identical: 'ok',
  different: 'fail',
  skipped: 'warn',
  leftOnly: 'warn',
  rightOnly: 'warn',
  error: 'error',
};

export function TableBadge({ status }: Pick<TableDiff, 'status'>): ReactNode {
  return <Badge status={TONES[status]}>{capitalized(STATUS_WORDS[status])}</Badge>;
}
