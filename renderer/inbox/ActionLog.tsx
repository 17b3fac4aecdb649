import type { ReactNode } from 'react';
import type { ActionInfo } from '../../broker/features/alerting/api/index.ts';
import { usePoll } from '../connection/calls.ts';
import { useOption } from '../navigation/route.ts';
import { Badge, type Tone } from '../ui/controls.tsx';
import { formatDateTime } from '../ui/format.ts';
import { Listing } from '../ui/Listing.tsx';

const TONES: Record<ActionInfo['state'], Tone> = { waiting: 'wait', done: 'good', failed: 'bad', cut: 'bad' };
const STATES = Object.keys(TONES) as ActionInfo['state'][];

export function ActionLog(): ReactNode {
  const [state, setState] = useOption('state', STATES);
  const { data, error } = usePoll('actions.list', { state, limit: 200 }, 2000);
  return (
    <div className="cards">
      <Listing
        title="Actions"
        note={data?.next ? 'the newest 200' : 'what subscriptions have published and called'}
        className="tall"
        actions={
          <select
            aria-label="State"
            value={state ?? ''}
            onChange={({ target }) => setState(STATES.find((each) => each === target.value))}
          >
            <option value="">Any state</option>
            {STATES.map((each) => (
              <option key={each}>{each}</option>
            ))}
          </select>
        }
        items={data?.actions}
        error={error}
        none={
          state ? 'None fits.' : 'No subscription has acted yet. Add a Publish or a Call under Notify in the composer.'
        }
        columns={[['State', 84], ['Subscription'], ['To'], ['Body'], ['Answer'], ['Tries', 52], ['When', 215]]}
        row={(each) => (
          <tr key={each.id}>
            <td>
              <Badge tone={TONES[each.state]}>{each.state}</Badge>
            </td>
            <td>
              <strong>{each.subscription}</strong> {each.key}
            </td>
            {[each.publish ?? `${each.method} ${each.call}${each.path}`, each.body].map((text, index) => (
              <td key={index} className="mono" title={text}>
                {text}
              </td>
            ))}
            <td title={each.answer}>{each.answer ?? 'Waits for its turn'}</td>
            <td className="number">{each.tries}</td>
            <td className="number">{formatDateTime(each.time)}</td>
          </tr>
        )}
      />
    </div>
  );
}
