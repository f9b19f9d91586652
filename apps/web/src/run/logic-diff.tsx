import type { ReactNode } from 'react';
import type { LogicChange } from '#model';
import { Section } from '../parts/section.js';

const TITLES = { sql: 'SQL', config: 'Config', transformation: 'Transformations' };
const LINES = { '+': 'ins', '-': 'del' } as Record<string, 'ins' | 'del' | undefined>;

export function LogicDiff({ change: { kind, diff } }: { change: LogicChange }): ReactNode {
  return (
    <Section title={TITLES[kind]}>
      <pre className="logic" tabIndex={0} role="group" aria-label={`${TITLES[kind]} diff`}>
        {diff.split('\n').map((line, index) => {
          const Line = LINES[line.charAt(0)] ?? 'span';
          return (
            <Line key={index} className={line.startsWith('@') ? 'muted' : undefined}>
              {line}
            </Line>
          );
        })}
      </pre>
    </Section>
  );
}
