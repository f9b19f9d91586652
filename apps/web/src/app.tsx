import './no-eval.js';
import { QueryClientProvider } from '@tanstack/react-query';
import type { ComponentType, ReactNode } from 'react';
import type { Place } from '#model';
import { AttentionPage } from './attention/attention-page.js';
import { IncidentPage } from './incident/incident-page.js';
import { AuditPage } from './pages/audit-page.js';
import { ComparePage } from './pages/compare-page.js';
import { HistoryPage } from './pages/history-page.js';
import { RunPage } from './pages/run-page.js';
import { RunsPage } from './pages/runs-page.js';
import { SilencesPage } from './pages/silences-page.js';
import { Frame, mount } from './parts/frame.js';
import { MainLinks } from './parts/main-links.js';
import { usePlace } from './place.js';
import { client } from './server/api.js';
import { ConfigBanner } from './server/config-banner.js';
import { Account, SignedIn } from './server/sign-in.js';
import './styles/pages.css';

/** Each view, and what its URL must name. */
const PAGES = new Map<Place['view'], [ComponentType, needs?: keyof Place]>([
  ['runs', [RunsPage, 'pipeline']],
  ['run', [RunPage, 'pipeline']],
  ['compare', [ComparePage, 'pipeline']],
  ['history', [HistoryPage, 'pipeline']],
  ['incident', [IncidentPage, 'incident']],
  ['silences', [SilencesPage]],
  ['audit', [AuditPage]],
]);

mount(
  <QueryClientProvider client={client}>
    <App />
  </QueryClientProvider>,
);

function App(): ReactNode {
  const place = usePlace();
  const { view, pipeline, environment, run, incident } = place;
  const [Page = AttentionPage, needs] = PAGES.get(view) ?? [];
  return (
    <Frame links={<MainLinks current={view ?? 'pipelines'} />} account={<Account />}>
      <SignedIn>
        <ConfigBanner />
        {needs && place[needs] === undefined ? (
          <AttentionPage />
        ) : (
          <Page key={needs && JSON.stringify([pipeline, environment, run, incident])} />
        )}
      </SignedIn>
    </Frame>
  );
}
