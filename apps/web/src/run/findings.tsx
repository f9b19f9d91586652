import type { ReactNode } from 'react';
import { rankOf, type Finding } from '#model';
import { Badge } from '../parts/badge.js';
import { DataTable, type Column } from '../parts/data-table.js';
import { Card } from '../parts/section.js';
import { ColumnLink } from './column-link.js';

interface FindingsProps {
  findings: Finding[];
  hrefOf: (node: string) => string;
  /** Where a server has the history of what a finding is about. */
  chartOf?: (finding: Finding) => string;
  actionOf?: (finding: Finding) => ReactNode;
}

export function Findings({ findings, hrefOf, chartOf, actionOf }: FindingsProps): ReactNode {
  if (findings.length === 0) return null;
  const columns: Column<Finding>[] = [
    {
      title: 'Severity',
      cell: ({ severity }) => <Badge status={severity} />,
      sortBy: ({ severity }) => rankOf(severity),
    },
    { title: 'Node', cell: ({ node }) => <a href={hrefOf(node)}>{node}</a>, sortBy: ({ node }) => node },
    { title: 'Column', cell: ({ node, column }) => column !== null && <ColumnLink node={node} column={column} /> },
    {
      title: 'Finding',
      kind: 'wide',
      cell: (finding) => (
        <>
          {finding.message} <code className="muted">{finding.thresholdSource}</code>{' '}
          {chartOf && finding.observed !== null && <a href={chartOf(finding)}>See the chart</a>}
        </>
      ),
    },
    ...(actionOf ? [{ title: 'Actions', kind: 'actions' as const, cell: actionOf }] : []),
  ];
  return (
    <Card title="Findings">
      <DataTable label="Findings" items={findings} columns={columns} pageSize={6} stacks />
    </Card>
  );
}
