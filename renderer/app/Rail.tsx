import type { ReactNode } from 'react';
import { hasRole, useConnection } from '../connection/connection.ts';
import { hrefOf } from './route.ts';
import { VIEWS } from './views.ts';

export function Rail({ current }: { current: string | undefined }): ReactNode {
  const principal = useConnection((connection) => connection.principal);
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
        </a>
      ))}
    </nav>
  );
}
