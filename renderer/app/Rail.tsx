import type { ReactNode } from 'react';
import { totalOf } from '../alarms/standing.ts';
import { usePoll } from '../connection/calls.ts';
import { hasRole, useConnection } from '../connection/connection.ts';
import { hrefOf, useQuery } from '../navigation/route.ts';
import { VIEWS } from './views.ts';

const MOST_COUNTED = 99;

export function Rail({ current }: { current: string | undefined }): ReactNode {
  const principal = useConnection((connection) => connection.principal);
  // Its links carry parts of the present address.
  useQuery();
  const counts = usePoll('alarms.list', { limit: 0 }, 3000).data?.unanswered;
  const unanswered = counts ? totalOf(counts) : 0;
  const views = VIEWS.filter(({ role }) => hasRole(principal, role));
  return (
    <nav className="rail" aria-label="Views">
      <button type="button" className="skip button" onClick={() => document.querySelector('main')!.focus()}>
        Skip to the view
      </button>
      <img src="./icon.svg" alt="Tocsin" />
      {views.map(({ name, title, Icon, group, key }, index) => (
        <a
          key={name}
          href={hrefOf(name)}
          title={`${title} (G, then ${key.toUpperCase()})`}
          aria-current={name === current ? 'page' : undefined}
          data-begins={index > 0 && group !== views[index - 1]!.group ? group : undefined}
        >
          <Icon />
          {title}
          {name === 'alarms' && unanswered > 0 && (
            <span className="count number">
              {unanswered > MOST_COUNTED ? `${MOST_COUNTED}+` : unanswered}
              <span className="unseen"> unanswered</span>
            </span>
          )}
        </a>
      ))}
    </nav>
  );
}
