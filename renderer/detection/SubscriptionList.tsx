import { Download, Plus, Upload } from 'lucide-react';
import type { ReactNode } from 'react';
import type { SubscriptionInfo } from '../../sdk/api/index.ts';
import { plural } from '../../engine/language/index.ts';
import { hrefOf, useSearch } from '../navigation/route.ts';
import { startPattern } from '../draft/actions.ts';
import { pickFiles } from '../files/upload.ts';
import { useRole } from '../connection/connection.ts';
import { chooseWithArrows } from '../ui/arrow-keys.ts';
import { Button, IconButton, SearchBox } from '../ui/controls.tsx';
import { showFailure } from '../ui/toast.ts';
import { StateBadge, SubscriptionSwitch } from './status.tsx';
import { exportSubscriptions, importSubscriptions } from './transfer.ts';

const MAX_LISTED = 200;

export const pickImports = (): void =>
  pickFiles((files) => void importSubscriptions(files).catch(showFailure('Nothing was imported')), { multiple: true });

export function SubscriptionList({
  subscriptions,
  chosen,
}: {
  subscriptions: SubscriptionInfo[];
  chosen: string;
}): ReactNode {
  const [search, setSearch] = useSearch();
  const isAnalyst = useRole('analyst');
  const wanted = search.trim().toLowerCase();
  const found = subscriptions.filter(({ id, shorthand }) => `${id} ${shorthand}`.toLowerCase().includes(wanted));
  return (
    <section className="pane side subscriptions" aria-label="Subscriptions">
      <div className="bar">
        <SearchBox label="Search subscriptions" placeholder="Search" value={search} onText={setSearch} />
        <IconButton icon={Plus} label="New subscription" disabled={!isAnalyst} onClick={() => startPattern()} />
      </div>
      <ul className="scroll" onKeyDown={chooseWithArrows}>
        {found.slice(0, MAX_LISTED).map(({ id, state, shorthand, counters }) => (
          <li key={id}>
            <a href={hrefOf('detection', id, { search })} data-item aria-current={id === chosen} title={shorthand}>
              <strong className="clip">{id}</strong>
              <span className="row muted small number">
                {state !== 'running' && <StateBadge state={state} />}
                <span className="clip">
                  {plural(counters.matches, 'match', 'matches')} · {plural(counters.events, 'event')}
                </span>
              </span>
            </a>
            <SubscriptionSwitch id={id} state={state} />
          </li>
        ))}
        {found.length > MAX_LISTED && (
          <li className="padded muted small">Search to find the other {found.length - MAX_LISTED}.</li>
        )}
        {!found.length && <li className="padded muted small">No subscription has that in it.</li>}
      </ul>
      <div className="row transfer">
        <Button icon={Upload} disabled={!isAnalyst} onClick={pickImports}>
          Import…
        </Button>
        <Button
          icon={Download}
          disabled={!found.length}
          onClick={() => void exportSubscriptions(found.map(({ id }) => id)).catch(showFailure('Nothing was exported'))}
        >
          Export {wanted ? 'these' : 'all'}
        </Button>
      </div>
    </section>
  );
}
