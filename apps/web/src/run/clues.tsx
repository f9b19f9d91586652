import { CircleHelp, FlaskConical, GitMerge, LogIn, ShieldCheck, Waypoints, type LucideIcon } from 'lucide-react';
import type { ReactNode } from 'react';
import { capitalized, CLUE_LABELS, type Clue } from '#report';

const LOOKS: Record<Clue['kind'], { tone: string; Icon: LucideIcon }> = {
  proved: { tone: 'fail', Icon: FlaskConical },
  cleared: { tone: 'ok', Icon: ShieldCheck },
  unproved: { tone: 'pending', Icon: CircleHelp },
  join: { tone: 'warn', Icon: GitMerge },
  input: { tone: 'warn', Icon: LogIn },
  suspects: { tone: 'warn', Icon: CircleHelp },
  upstream: { tone: 'warn', Icon: Waypoints },
};

export function Clues({ clues }: { clues: Clue[] }): ReactNode {
  if (clues.length === 0) return null;
  return (
    <ul className="clues">
      {clues.map(({ kind, text, places = [] }) => {
        const { tone, Icon } = LOOKS[kind];
        return (
          <li key={text}>
            <span className={`badge ${tone}`}>
              <Icon />
              {capitalized(CLUE_LABELS[kind])}
            </span>
            <p>{text}</p>
            {places.map((place) => (
              <EditedPlace key={place.note} {...place} />
            ))}
          </li>
        );
      })}
    </ul>
  );
}

function EditedPlace({ note, sql }: NonNullable<Clue['places']>[number]): ReactNode {
  return (
    <figure>
      <figcaption>{capitalized(note)}</figcaption>
      <pre>
        {sql.map(({ mark, number, text }) => {
          const Line = mark === '-' ? 'del' : 'ins';
          return (
            <Line key={mark + number}>
              <span>{`${String(number).padStart(2)} ${mark}`}</span>
              <span>{text}</span>
            </Line>
          );
        })}
      </pre>
    </figure>
  );
}
