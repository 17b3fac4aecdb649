/** The past lives in the address, as `?at=TIME` or `?after=SEQUENCE`. */
import type { Rewound } from '../../broker/features/analysis/api/index.ts';
import { useLatest, type Polled } from '../connection/calls.ts';
import { changeQuery, useQuery, type Step } from '../navigation/route.ts';

export type Moment = { at: string } | { sequence: number };

export interface Rewinding extends Polled<Rewound> {
  /** Undefined while the present is shown. */
  moment: Moment | undefined;
  /** The answer is that for the moment, and not for one before. */
  isFresh: boolean;
}

export function goTo(moment: Moment | undefined, step?: Step): void {
  changeQuery(
    {
      at: moment && 'at' in moment ? moment.at : undefined,
      after: moment && 'sequence' in moment ? String(moment.sequence) : undefined,
    },
    step,
  );
}

export function useRewind(id: string): Rewinding {
  const { at, after, key } = useQuery();
  const moment = after ? { sequence: Number(after) } : at ? { at } : undefined;
  return { ...useLatest('subscriptions.rewind', moment && { id, key, ...moment }), moment };
}
