import type { ReactNode } from 'react';
import { usePoll } from '../connection/calls.ts';

export function Tables(): ReactNode {
  return (
    <ul>
      {usePoll('tables.list', {}).data?.map(({ name }) => (
        <li key={name}>{name}</li>
      ))}
    </ul>
  );
}
