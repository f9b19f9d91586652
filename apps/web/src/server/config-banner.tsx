import { TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ConfigStatus } from '#model';
import { Time } from '../parts/time.js';
import { useAnswer } from './answer.js';
import { urlOf } from './api.js';

/** Stands above every view for as long as the server refuses a changed config. */
export function ConfigBanner(): ReactNode {
  const { data } = useAnswer<ConfigStatus>(urlOf(['config']), { live: true });
  if (data?.status !== 'refused') return null;
  return (
    <section className="notice warn banner" aria-label="Refused config">
      <TriangleAlert />
      <div>
        <strong>
          A change to the config was refused
          {data.refusedAt && (
            <>
              {' '}
              on <Time at={data.refusedAt} />
            </>
          )}
          .
        </strong>{' '}
        Driftline still runs on the earlier one.
        <pre>{data.error?.message}</pre>
      </div>
    </section>
  );
}
