import type { ReactNode } from 'react';
import { plural } from '../../engine/language/index.ts';
import { usePoll } from '../connection/calls.ts';
import { Badge } from '../ui/controls.tsx';
import { formatCount, formatRate } from '../ui/format.ts';
import { shareSpared, type Place } from './places.ts';

/** The height of a place, with the gap below it. */
const PITCH = 84;
const MOST_DRAWN = 100;

interface SideProps {
  title: string;
  places: Place[];
  rates: ReadonlyMap<string, number>;
  openedId: string | undefined;
  onOpen: (id: string) => void;
}

/** A column of places, and the lines from the broker's side to each. The proxies' is the same, mirrored. */
function Side({ title, places, rates, openedId, onOpen }: SideProps): ReactNode {
  const drawn = places.slice(0, MOST_DRAWN);
  const height = drawn.length * PITCH;
  return (
    <section className="map-side" aria-label={title}>
      <svg viewBox={`0 0 100 ${height}`} preserveAspectRatio="none" style={{ height }} aria-hidden>
        {drawn.map(({ id, tone }, index) => {
          const [from, to] = [height / 2, (index + 0.5) * PITCH];
          return (
            <path
              key={id}
              d={`M0 ${from} C22 ${from} 18 ${to} 40 ${to} H100`}
              data-tone={tone}
              data-moving={rates.get(id) ? '' : undefined}
            />
          );
        })}
      </svg>
      <ul>
        {drawn.map((place) => {
          const { id, name, kind, tone, state, note, waiting } = place;
          const saved = shareSpared(place);
          return (
            <li key={id} style={{ height: PITCH }}>
              <div className="map-label small number">
                <strong>{tone === 'bad' ? state : formatRate(rates.get(id) ?? 0)}</strong>
                <span className="muted">{waiting ? `${formatCount(waiting)} waiting` : saved && `${saved} saved`}</span>
              </div>
              <button type="button" className="card" aria-pressed={id === openedId} onClick={() => onOpen(id)}>
                <span className="row">
                  <span className="dot" data-tone={tone} role="img" aria-label={state} />
                  <strong className="clip grow" title={name}>
                    {name}
                  </strong>
                  <Badge>{kind}</Badge>
                </span>
                <span className="muted small clip" title={note}>
                  {note}
                </span>
              </button>
            </li>
          );
        })}
      </ul>
      {places.length > MOST_DRAWN && <p className="map-rest muted small">and {places.length - MOST_DRAWN} more</p>}
    </section>
  );
}

export function NetworkMap({
  left,
  right,
  ...rest
}: { left: Place[]; right: Place[] } & Omit<SideProps, 'title' | 'places'>): ReactNode {
  const running = usePoll('subscriptions.list', {}, 5000).data?.filter(({ state }) => state === 'running');
  return (
    <div className="scroll map">
      <Side title="Proxies" places={left} {...rest} />
      <div className="map-broker">
        <img src="./icon.svg" alt="" />
        <strong>This broker</strong>
        <span className="muted small">{running && plural(running.length, 'subscription')}</span>
      </div>
      <Side title="Links" places={right} {...rest} />
    </div>
  );
}
