import type { ReactNode } from 'react';
import { navigate } from '../navigation/route.ts';
import { usePoll } from '../connection/calls.ts';
import { whyRoute } from '../detection/explanation.ts';

/** `onOpen` lets the pane stop following the newest event, which would change while the user chooses. */
export function AskWhy({ sequence, onOpen }: { sequence: number; onOpen: () => void }): ReactNode {
  const subscriptions = usePoll('subscriptions.list', {}, 3000).data ?? [];
  if (!subscriptions.length) return null;
  return (
    <select
      aria-label="Ask why, for a subscription"
      value=""
      onFocus={onOpen}
      onChange={({ target }) => navigate(...whyRoute(target.value, { sequence }))}
    >
      <option value="" hidden>
        Why did it match, or not, in…
      </option>
      {subscriptions.map(({ id }) => (
        <option key={id}>{id}</option>
      ))}
    </select>
  );
}
