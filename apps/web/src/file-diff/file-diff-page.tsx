import { ArrowLeftRight, ShieldCheck } from 'lucide-react';
import { useState, type FormEvent, type ReactNode } from 'react';
import { formatNumber } from '#model';
import { Title } from '../parts/frame.js';
import { Card } from '../parts/section.js';
import { Failure } from '../parts/states.js';
import { DropZone } from './drop-zone.js';
import { commandOf, LIMITS, overLimit } from './engine/limits.js';
import { Command, Running } from './notices.js';
import { Result } from './result.js';
import { FIRST_SETTINGS, optionsOf, SettingsFields } from './settings.js';
import { useJob, type Job } from './use-job.js';

export function FileDiffPage(): ReactNode {
  const zones = [useJob('inspect'), useJob('inspect')] as const;
  const comparison = useJob('compare');
  const [settings, setSettings] = useState(FIRST_SETTINGS);
  const { state } = comparison;

  const [left, right] = zones.map((zone) => (zone.state.is === 'done' ? zone.state : undefined));
  const rightNames = new Set(right?.result.columns.map(({ name }) => name));
  const columns = left?.result.columns.filter(({ name }) => rightNames.has(name)) ?? [];
  const options = optionsOf(settings, columns);
  const tooLarge = left && right && overLimit(left.result, right.result, options);
  const lacksKey = options.key?.length === 0;

  // A result never outlives the files and settings that gave it.
  function choose(zone: Job<'inspect'>, [first, second]: File[]): void {
    comparison.stop('idle');
    if (first) (second ? zones[0] : zone).start(first);
    if (second) zones[1].start(second);
  }

  function submit(event: FormEvent): void {
    event.preventDefault();
    if (!left || !right || lacksKey || tooLarge || state.is === 'running') return;
    comparison.start({ left: left.input, right: right.input, options });
  }

  return (
    <>
      <Title text="Compare two Parquet files">
        {left && right && (
          <button onClick={() => choose(zones[0], [right.input, left.input])}>
            <ArrowLeftRight />
            Swap
          </button>
        )}
      </Title>
      <p className="private">
        <ShieldCheck />
        <span>
          <strong>No byte leaves your browser.</strong> The files are read in this tab, which is barred from making any
          request.
        </span>
      </p>
      <div className="drop-zones">
        {zones.map((zone, index) => (
          <DropZone
            key={index}
            label={index ? 'After' : 'Before'}
            state={zone.state}
            onFiles={(files) => choose(zone, files)}
          />
        ))}
      </div>
      {left && right ? (
        <Card title="How to match the rows">
          <form className="settings" onSubmit={submit}>
            <SettingsFields
              columns={columns}
              settings={settings}
              onChange={(next) => {
                comparison.stop('idle');
                setSettings(next);
              }}
            />
            {tooLarge && (
              <>
                <Failure error={tooLarge} />
                <Command text={commandOf(left.result.uri, right.result.uri, options)}>
                  The command line compares files of this size:
                </Command>
              </>
            )}
            <div className="row">
              <button className="primary" aria-disabled={lacksKey || !!tooLarge || state.is === 'running'}>
                Compare
              </button>
              {state.is === 'running' && <Running step={state.step} cancel={() => comparison.stop('cancelled')} />}
              <span className="muted" role="status">
                {lacksKey && !tooLarge && 'Choose a key first, or match the rows in another way.'}
                {state.is === 'cancelled' && 'Cancelled. Nothing was compared.'}
              </span>
            </div>
          </form>
        </Card>
      ) : (
        <p className="muted">
          Each file can have up to {formatNumber(LIMITS.rows)} rows, {formatNumber(LIMITS.values)} values and{' '}
          {LIMITS.megabytes} MB uncompressed. For larger files, folders, CSV, Delta and Iceberg tables, use{' '}
          <code>driftline diff</code>.
        </p>
      )}
      {state.is === 'failed' && <Failure error={state.problem} />}
      {state.is === 'done' && <Result request={state.input} diff={state.result} />}
    </>
  );
}
