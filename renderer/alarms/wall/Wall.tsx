import './wall.css';
import { CircleCheck, Maximize, Unplug, Volume2, VolumeX, X } from 'lucide-react';
import { useCallback, useEffect, useRef, useState, type ReactNode } from 'react';
import { SEVERITIES } from '../../../engine/language/index.ts';
import { failureOf, useRepeat, type Step } from '../../connection/calls.ts';
import { brokerNow, useConnection } from '../../connection/connection.ts';
import { desktop } from '../../connection/transports.ts';
import { hrefOf } from '../../navigation/route.ts';
import { Button } from '../../ui/controls.tsx';
import { formatAgo, formatCount, formatDateTime } from '../../ui/format.ts';
import { isoOf } from '../../ui/range.ts';
import { Loading } from '../../ui/states.tsx';
import { showFailure } from '../../ui/toast.ts';
import { SeverityMark } from '../marks.tsx';
import { isUnanswered, standingOf } from '../standing.ts';
import { worstNews, type Sighting } from './news.ts';
import { ring, useSilenced, useSound, wakeSound } from './sound.ts';

/** As many as wall.css makes room for. */
const ROWS = 8;

/** The last sighting stays through a failure. It asks while hidden too, so that it can still be heard. */
function useSighting(): { sighting?: Sighting; error?: string } {
  const [shown, setShown] = useState<{ sighting?: Sighting; error?: string }>({});
  const last = useRef<Sighting>(undefined);
  const step = useCallback<Step>(async (api, signal) => {
    try {
      const askedAt = brokerNow();
      const sighting = { ...(await api.call('alarms.list', { state: 'active', limit: ROWS }, signal)), askedAt };
      const news = worstNews(last.current, sighting);
      setShown({ sighting: (last.current = sighting) });
      if (news) ring(news);
    } catch (thrown) {
      const error = failureOf(thrown, signal);
      if (error) setShown({ sighting: last.current, error });
    }
  }, []);
  useRepeat(step, 1000, { evenHidden: true });
  return shown;
}

function SoundButton(): ReactNode {
  const { on } = useSound();
  const isSilenced = useSilenced() && on;
  useEffect(() => void (on && wakeSound()), [on]);
  function press(): void {
    useSound.setState({ on: isSilenced || !on });
    ring('info');
  }
  return (
    <Button icon={on && !isSilenced ? Volume2 : VolumeX} look={isSilenced ? 'danger' : undefined} onClick={press}>
      {isSilenced ? 'Click to allow sound' : on ? 'Sound is on' : 'Sound is off'}
    </Button>
  );
}

function Rows({ sighting: { alarms, askedAt } }: { sighting: Sighting }): ReactNode {
  return (
    <ul aria-label="Active alarms, worst first">
      {alarms.map((alarm) => (
        <li key={alarm.id} data-severity={alarm.severity} data-loud={isUnanswered(alarm) || undefined}>
          <SeverityMark severity={alarm.severity} loud={isUnanswered(alarm)} />
          <strong className="grow clip">{alarm.title}</strong>
          <span>{standingOf(alarm).join(', ') || 'unanswered'}</span>
          <span className="number age">{formatAgo(alarm.since, askedAt)}</span>
        </li>
      ))}
    </ul>
  );
}

export function Wall(): ReactNode {
  const { sighting, error } = useSighting();
  const isLost = useConnection(({ status }) => status === 'lost');
  const isStale = isLost || error !== undefined;
  useEffect(() => void (isStale && ring('lost')), [isStale]);
  const asOf = sighting && formatDateTime(isoOf(sighting.askedAt));
  const more = sighting ? sighting.total - sighting.alarms.length : 0;
  const fillScreen = (): void =>
    void document.documentElement.requestFullscreen().catch(showFailure('Cannot fill the screen'));
  return (
    <main className="wall" aria-label="Wall board" data-stale={isStale || undefined}>
      <h1 className="unseen">Wall board</h1>
      {isStale ? (
        <header className="stale">
          <Unplug />
          <div role="alert">
            <strong>{isLost ? 'Connection lost' : 'The alarms cannot be read'}</strong>
            <p>
              {!isLost && error} {asOf && `This board is as of ${asOf}.`} Trying again…
            </p>
          </div>
        </header>
      ) : (
        <header>
          {sighting &&
            SEVERITIES.map((severity) => (
              <div key={severity} className="count">
                <SeverityMark severity={severity} loud={sighting.unanswered[severity] > 0} />
                <strong className="number">{formatCount(sighting.active[severity])}</strong>
              </div>
            ))}
        </header>
      )}
      {sighting?.total ? (
        <Rows sighting={sighting} />
      ) : isStale ? (
        <div className="calm">Nothing is known of the alarms now</div>
      ) : sighting ? (
        <div className="calm">
          <CircleCheck />
          No active alarms
        </div>
      ) : (
        <Loading what="Loading the alarms" />
      )}
      <footer className="row wrap">
        <strong className="grow number">{more > 0 && `and ${formatCount(more)} more`}</strong>
        <span className="muted number">{asOf}</span>
        <SoundButton />
        {!desktop && document.fullscreenEnabled && (
          <Button icon={Maximize} onClick={fillScreen}>
            Full screen
          </Button>
        )}
        <a className="button" href={hrefOf('alarms')}>
          <X />
          Leave
        </a>
      </footer>
    </main>
  );
}
