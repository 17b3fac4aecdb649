import { Activity, Workflow } from 'lucide-react';
import type { ReactNode } from 'react';
import { usePoll } from '../connection/calls.ts';
import { useRecentEvents } from '../connection/recent-events.ts';
import { startPattern } from '../draft/actions.ts';
import { hrefOf } from '../navigation/route.ts';
import { showTopic } from '../sources/choices.ts';
import { Button } from '../ui/controls.tsx';
import { formatTime } from '../ui/format.ts';
import { Card } from '../ui/Listing.tsx';
import { Empty } from '../ui/states.tsx';

const SHOWN = { events: 5, refusals: 3 };
/** Each comes with its body, so not many are asked for. */
const REJECTIONS_SEARCHED = 50;

export interface Watched {
  /** The filters of the input's events. */
  topics: string[];
  /** What the source of each of its refusals begins with. */
  source: string;
  /** Why nothing can arrive yet, if that is so. */
  idle?: string | undefined;
}

function Refusals({ source }: { source: string }): ReactNode {
  const all = usePoll('rejections.list', { limit: REJECTIONS_SEARCHED }, 2000).data?.rejections ?? [];
  const own = all.filter((each) => each.source.startsWith(source)).toReversed();
  if (!own.length) return null;
  const more = (
    <a className="link" href={hrefOf('delivery')}>
      See them all
    </a>
  );
  return (
    <Card title="Refused" actions={more}>
      <ul className="arrivals">
        {own.slice(0, SHOWN.refusals).map(({ time, source: sender, reason }, index) => (
          <li key={index}>
            <span className="muted clip">{sender}</span>
            <span className="muted number">{formatTime(time)}</span>
            <span className="reason">{reason}</span>
          </li>
        ))}
      </ul>
    </Card>
  );
}

/** The newest events of an input, and what of its input was refused, with the cause. */
export function Arrivals({ topics, source, idle }: Watched): ReactNode {
  const { data: events, error } = useRecentEvents(topics, 1000);
  const [newest] = events ?? [];
  const actions = newest && (
    <>
      <Button icon={Activity} onClick={() => showTopic(topics.length > 1 ? newest.topic : topics[0]!)}>
        See them live
      </Button>
      <Button look="primary" icon={Workflow} onClick={() => startPattern(newest.topic)}>
        Draw a pattern
      </Button>
    </>
  );
  return (
    <>
      <Card title="Arrived" actions={actions}>
        {newest ? (
          <ul className="arrivals">
            {events!.slice(0, SHOWN.events).map(({ sequence, topic, arrival, preview }) => (
              <li key={sequence}>
                <strong className="clip">{topic}</strong>
                <span className="muted number">{formatTime(arrival)}</span>
                <span className="mono muted preview">{preview}</span>
              </li>
            ))}
          </ul>
        ) : (
          <Empty icon={Activity} title={idle ? 'Nothing yet' : 'Waiting for the first event…'}>
            <p role="status">{error ?? idle ?? `It will show here, on ${topics.join(' or ')}.`}</p>
          </Empty>
        )}
      </Card>
      <Refusals source={source} />
    </>
  );
}
