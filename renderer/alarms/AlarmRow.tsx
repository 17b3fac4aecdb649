import { ChartLine, Check, CircleHelp, List } from 'lucide-react';
import { memo, useRef, type MouseEvent, type ReactNode } from 'react';
import type { AlarmInfo } from '../../broker/features/alerting/api/index.ts';
import { plural } from '../../engine/language/index.ts';
import { brokerNow } from '../connection/connection.ts';
import { currentQuery, hrefOf } from '../navigation/route.ts';
import { Button, IconButton } from '../ui/controls.tsx';
import { formatAgo } from '../ui/format.ts';
import { acknowledge } from './answers.tsx';
import { showChart, showEvents, showWhy } from './leads.ts';
import { SeverityMark, Standing } from './marks.tsx';
import { isOwn, isUnanswered } from './standing.ts';

export const AlarmRow = memo(function AlarmRow({ alarm }: { alarm: AlarmInfo }): ReactNode {
  const { id, title, severity, subscription, since, count, acknowledged } = alarm;
  const link = useRef<HTMLAnchorElement>(null);
  const facts = [formatAgo(since, brokerNow()), isOwn(alarm) ? 'Tocsin itself' : subscription];
  function answer({ detail: clicks }: MouseEvent): void {
    // The second half of a double click would land on the alarm that has moved up into this place.
    if (clicks > 1) return;
    // This button is about to go.
    link.current!.focus({ preventScroll: true });
    void acknowledge(alarm);
  }
  return (
    <>
      <SeverityMark severity={severity} loud={isUnanswered(alarm)} />
      <div className="grow">
        <a ref={link} className="title" href={hrefOf('alarms', 'now', id, currentQuery())} title={title}>
          {title}
        </a>
        <div className="row small muted standing">
          <Standing alarm={alarm} />
          <span className="clip">
            {[...facts, ...(count > 1 ? [plural(count, 'match', 'matches')] : [])].join(' · ')}
          </span>
        </div>
      </div>
      {!isOwn(alarm) && (
        <span className="leads">
          <IconButton
            icon={ChartLine}
            label="Chart"
            aria-label={`Chart of ${title}`}
            onClick={() => showChart(alarm)}
          />
          <IconButton icon={List} label="Events" aria-label={`Events of ${title}`} onClick={() => showEvents(alarm)} />
          <IconButton icon={CircleHelp} label="Why?" aria-label={`Why ${title}`} onClick={() => showWhy(alarm)} />
        </span>
      )}
      <span className="answer">
        {!acknowledged && (
          <Button icon={Check} aria-label={`Acknowledge ${title}`} onClick={answer}>
            <span>Acknowledge</span>
          </Button>
        )}
      </span>
    </>
  );
});
