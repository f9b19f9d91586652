import { Plus } from 'lucide-react';
import { useId, type ReactNode } from 'react';
import { may, maySome, type AttentionPage, type Caller, type Page, type Silence } from '#model';
import { ConfirmedAction } from '../actions/confirmed-action.js';
import { ending, Matchers, silencing } from '../actions/silence.js';
import { Choice } from '../parts/choice.js';
import { DataTable, type Column } from '../parts/data-table.js';
import { Title } from '../parts/frame.js';
import { Empty } from '../parts/states.js';
import { Time } from '../parts/time.js';
import { usePlace } from '../place.js';
import { Paged, useAnswer } from '../server/answer.js';
import { urlOf } from '../server/api.js';
import { Needs, useMay } from '../server/may.js';
import { useCaller } from '../server/sign-in.js';

const PAGE = 25;

const COLUMNS: Column<Silence>[] = [
  {
    title: 'What it covers, and why',
    kind: 'wide',
    cell: (silence) => (
      <>
        <Matchers silence={silence} />
        {silence.comment && <blockquote>{silence.comment}</blockquote>}
      </>
    ),
  },
  { title: 'Who', cell: ({ createdBy }) => createdBy ?? <span className="muted">Not recorded</span> },
  {
    title: 'When',
    cell: ({ createdAt, until }) => (
      <span className="muted">
        <Time at={createdAt} /> to <Time at={until} />
      </span>
    ),
  },
  { title: 'Actions', kind: 'actions', cell: (silence) => <End key={silence.id} {...silence} /> },
];

/** The silences that hold alerts back, or those that have ended. */
export function SilencesPage(): ReactNode {
  const caller = useCaller();
  const isEnded = usePlace().status === 'ended';
  return (
    <>
      <Title text="Silences">
        <Choice name="status" label="Status" all="Active" options={[['ended', 'Ended']]} />
        {caller && maySome(caller, 'write') ? (
          <ConfirmedAction
            {...silencing('Add a silence', {}, <Fields caller={caller} />)}
            label={
              <>
                <Plus />
                Add a silence
              </>
            }
          />
        ) : (
          <Needs what="Silencing" role="write" />
        )}
      </Title>
      <Paged<Page<Silence>> url={urlOf(['silences'], { active: String(!isEnded) })} size={PAGE} live>
        {({ items }) =>
          items.length > 0 ? (
            <div className="card">
              <DataTable label="Silences" items={items} columns={COLUMNS} pageSize={PAGE} stacks />
            </div>
          ) : (
            <Empty title={isEnded ? 'No silence has ended' : 'Nothing is silenced'}>
              A silence holds back the alerts of the findings that it covers, for a time.
            </Empty>
          )
        }
      </Paged>
    </>
  );
}

function End(silence: Silence): ReactNode {
  return useMay('write', silence.pipeline ?? undefined) && silence.active && <ConfirmedAction {...ending(silence)} />;
}

function Fields({ caller }: { caller: Caller }): ReactNode {
  const list = useId();
  const rows = useAnswer<AttentionPage>(urlOf(['attention'], { limit: 1000 }), { once: true }).data?.items ?? [];
  const pipelines = new Set(rows.map(({ pipeline }) => pipeline).filter((name) => may(caller, 'write', name)));
  const isScoped = !may(caller, 'write');
  return (
    <>
      <p>A finding sends no alert if it matches every field that you fill in. Runs are still judged as before.</p>
      <label>
        Pipeline
        <input
          name="pipeline"
          list={list}
          required={isScoped}
          placeholder={isScoped ? undefined : 'Any'}
          autoComplete="off"
        />
      </label>
      <datalist id={list}>
        {[...pipelines].toSorted().map((name) => (
          <option key={name} value={name} aria-label={name} />
        ))}
      </datalist>
      <div className="pair">
        {['Environment', 'Node', 'Rule', 'Column'].map((label) => (
          <label key={label}>
            {label}
            <input name={label.toLowerCase()} placeholder="Any" autoComplete="off" />
          </label>
        ))}
      </div>
    </>
  );
}
