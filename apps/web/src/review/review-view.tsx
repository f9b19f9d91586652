import type { ReactNode } from 'react';
import type { Review, ReviewVerdict } from '#model';
import { reviewFacts } from '#report';
import { Badge } from '../parts/badge.js';
import { Title } from '../parts/frame.js';
import { Remarks } from '../parts/remarks.js';
import { Card } from '../parts/section.js';
import { LogicDiff } from '../run/logic-diff.js';
import { TableView } from '../table/table-view.js';

const BADGES: Record<ReviewVerdict, ReactNode> = {
  changed: <Badge status="fail">Changed</Badge>,
  unchanged: <Badge status="ok">Unchanged</Badge>,
  unknown: <Badge status="warn">Unknown</Badge>,
};

const asWritten = (text: string): string => text;

/** What `driftline review` found: each edit with what it does, and then each node's SQL and rows. */
export function ReviewView({ report }: { report: Review }): ReactNode {
  const { headline, sections, details } = reviewFacts(report, { text: asWritten, node: asWritten });
  return (
    <>
      <Title text={headline}>{BADGES[report.status]}</Title>
      {sections.map(({ title, lines }) => (
        <Card key={title} title={title}>
          {lines.map(({ text, under }) => (
            <div key={text}>
              <p>{text}</p>
              <Remarks lines={under} />
            </div>
          ))}
        </Card>
      ))}
      {details.map(({ title, node: { verdict, table }, edit, remarks }) => {
        const logic = edit?.logic.map((change) => <LogicDiff key={change.kind} change={change} />);
        return (
          <Card key={title} title={title} aside={BADGES[verdict]}>
            <Remarks lines={remarks} />
            {table ? <TableView diff={{ ...table, work: undefined }} logic={logic} /> : logic}
          </Card>
        );
      })}
    </>
  );
}
