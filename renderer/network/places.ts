/** Proxies and links in the one shape that the map draws. */
import type { ProxyInfo } from '../../broker/features/proxies/api.ts';
import { plural } from '../../engine/language/index.ts';
import type { Output } from '../../sdk/api/index.ts';
import type { Tone } from '../ui/controls.tsx';

export type LinkInfo = Output<'links.list'>[number];

export interface Place {
  id: string;
  name: string;
  kind: string;
  tone: Tone;
  state: string;
  /** What runs there, or what is wrong. */
  note: string;
  /** Events and matches that have crossed, either way. */
  carried: number;
  sent: number;
  /** Undefined where nothing can be spared. */
  spared: number | undefined;
  waiting: number;
}

export function placeOfProxy(proxy: ProxyInfo): Place {
  const { id, name, runtime, error, filtering, subscriptions, sent, matches, spared, waiting, seen } = proxy;
  const runs = [
    filtering && 'filters events',
    subscriptions.length > 0 && `detects ${subscriptions.map((each) => each.id).join(', ')}`,
  ];
  return {
    ...{ id: `proxy ${id}`, name, kind: runtime, tone: error ? 'wait' : 'good', state: 'connected', waiting },
    note: error ?? (runs.filter(Boolean).join(', and ') || 'only sends and receives'),
    ...{ carried: sent + matches, sent: sent + matches, spared: seen ? spared : undefined },
  };
}

const TONES = { up: 'good', connecting: 'wait', down: 'bad' } as const;

export function placeOfLink({
  service,
  name,
  kind,
  address,
  state,
  error,
  sent,
  received,
  spared,
  waiting,
  carries,
  beyond,
  dropped,
}: LinkInfo): Place {
  return {
    ...{
      id: `${service} ${name} ${address}`,
      name,
      kind,
      state,
      tone: dropped && state === 'up' ? 'wait' : TONES[state],
      carried: sent + received,
      sent,
      spared,
      waiting,
    },
    note:
      error ??
      (dropped ? `${plural(dropped, 'event')} dropped` : undefined) ??
      (beyond?.length ? `leads on to ${beyond.join(', ')}` : carries.join('; ') || 'nothing is wanted beyond it'),
  };
}

/** Rounded down, so that it says 100% only if nothing was sent. */
export function shareSpared({ sent, spared }: Pick<Place, 'sent' | 'spared'>): string | undefined {
  return spared ? `${Math.floor((1000 * spared) / (spared + sent)) / 10}%` : undefined;
}

export function savingOf(places: Place[]): string | undefined {
  const sparing = places.filter(({ spared }) => spared !== undefined);
  const [sent, spared] = (['sent', 'spared'] as const).map((name) =>
    sparing.reduce((sum, place) => sum + place[name]!, 0),
  ) as [number, number];
  return spared ? `${plural(spared, 'event')} did not have to travel: ${shareSpared({ sent, spared })}` : undefined;
}
