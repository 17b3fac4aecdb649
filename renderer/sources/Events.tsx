import { ArrowUp, Download, Inbox, ListFilter, Pause, Play, Send, Workflow, X } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { ListedEvent } from '../../sdk/api/index.ts';
import { plural, topicFault } from '../../engine/language/index.ts';
import { useCommands } from '../navigation/commands.ts';
import { changeQuery, hrefOf } from '../navigation/route.ts';
import { startPattern, startPatternLike } from '../draft/actions.ts';
import { brokerNow, useRole } from '../connection/connection.ts';
import { Badge, Button, IconButton, SearchBox } from '../ui/controls.tsx';
import { formatCount, withLocalTimes } from '../ui/format.ts';
import { RangeChoice } from '../ui/RangeChoice.tsx';
import { Callout, Empty, Pending } from '../ui/states.tsx';
import { showFailure } from '../ui/toast.ts';
import { chooseRange, faultOf, type EventChoice } from './choices.ts';
import { EventList } from './EventList.tsx';
import { EventPane } from './EventPane.tsx';
import { ExportDialog } from './ExportDialog.tsx';
import { isEvent, isGap } from './feed.ts';
import { openPublishing } from './PublishDialog.tsx';
import { TopicFacts } from './TopicFacts.tsx';
import { MAX_ITEMS, askedOf } from './use-feed.ts';
import { useStillList } from './use-still-list.ts';
import { wholeEvents } from './whole-events.ts';

const MOST_FOR_A_PATTERN = 50;

export function Events({ choice }: { choice: EventChoice }): ReactNode {
  const { topic, source, when, from, to } = choice;
  // The address has the last thing typed that was a condition. The box has the rest, until the address changes.
  const [typing, setTyping] = useState({ text: when ?? '', when });
  if (typing.when !== when) setTyping({ text: when ?? '', when });
  const typed = typing.text;
  const isAnalyst = useRole('analyst');
  const {
    items,
    newest,
    notes = [],
    error,
    fetchGap,
    reasons,
    waiting,
    setReasons,
    showWaiting,
  } = useStillList(choice);
  const [selected, setSelected] = useState<ListedEvent[]>([]);
  const [exporting, setExporting] = useState(false);
  const [onHold] = useState(() => (held: boolean) => setReasons({ held }));
  const { paused = false } = reasons;
  const fault = faultOf(typed) ?? error;
  const shown = selected.at(-1) ?? items?.find(isEvent);

  // Those of another range or condition would hold the list still, and the pane would show an event that is not in it.
  const asked = askedOf(choice);
  const [listed, setListed] = useState(asked);
  if (listed !== asked) {
    setListed(asked);
    setSelected([]);
    setReasons({ paused: false, selected: false, scrolled: false });
  }

  function onTyped(text: string): void {
    const next = faultOf(text) ? when : text.trim() || undefined;
    setTyping({ text, when: next });
    changeQuery({ when: next }, 'replace');
  }

  function select(events: ListedEvent[]): void {
    setSelected(events);
    setReasons({ selected: events.length > 0 });
  }

  function goLive(): void {
    setSelected([]);
    setReasons({ paused: false, selected: false, scrolled: false });
    document.querySelector('.events')?.scrollTo(0, 0);
  }

  const publish = (): void => openPublishing(topicFault(topic) ? {} : { topic });
  const makeLike = (): void => void wholeEvents(selected).then(startPatternLike, showFailure('Cannot make a pattern'));
  const stopped = paused || reasons.selected || reasons.scrolled;
  const togglePause = (): void => (stopped ? goLive() : setReasons({ paused: true }));
  useCommands([
    { id: 'pause', title: stopped ? 'Resume the event list' : 'Pause the event list', run: togglePause },
    { id: 'export', title: 'Export these events…', run: () => setExporting(true) },
    ...(isAnalyst && selected.length
      ? [{ id: 'like', title: 'Make a pattern like the selection', run: makeLike }]
      : []),
  ]);

  return (
    <>
      <section className="pane grow" aria-label="Events">
        <div className="bar">
          <h1 className="clip">{topic === '#' ? (source ?? 'All topics') : topic}</h1>
          {to ? (
            <Badge>past</Badge>
          ) : (
            <Badge tone={stopped || reasons.held ? 'wait' : 'good'}>
              {stopped ? 'paused' : reasons.held ? 'held under the pointer' : 'live'}
            </Badge>
          )}
          <span className="grow" />
          {topic !== '#' && isAnalyst && (
            <Button icon={Workflow} title="Make a pattern from this topic" onClick={() => startPattern(topic, when)}>
              Make a pattern
            </Button>
          )}
          <Button icon={Send} onClick={publish}>
            Publish…
          </Button>
        </div>
        {(topic !== '#' || source !== undefined) && <TopicFacts choice={choice} />}
        <div className="bar">
          <SearchBox
            icon={ListFilter}
            label="Filter by a condition"
            placeholder="A condition, such as value > 90"
            aria-invalid={fault !== undefined}
            value={typed}
            onText={onTyped}
          />
          <RangeChoice range={choice} usual="Any time" now={brokerNow} onChoose={chooseRange} />
          {!to && (
            <Button icon={stopped ? Play : Pause} onClick={togglePause}>
              {stopped ? 'Resume' : 'Pause'}
            </Button>
          )}
          <IconButton icon={Download} label="Export…" onClick={() => setExporting(true)} />
        </div>
        {fault && <Callout>{fault}</Callout>}
        {notes.length > 0 && <Callout tone="wait">{withLocalTimes(notes.join(' '))}</Callout>}
        <div className="event-frame">
          {waiting > 0 && stopped && (
            <Button look="primary" icon={ArrowUp} onClick={showWaiting}>
              Show {formatCount(waiting)}
              {waiting >= MAX_ITEMS && '+'} new
            </Button>
          )}
          {!items ? (
            !error && <Pending what="the events" />
          ) : items.some((item) => !isGap(item) || !item.lost) ? (
            <EventList
              key={asked}
              {...{ items, newest, selected, onHold }}
              oneTopic={!topicFault(topic)}
              onSelect={select}
              onFetch={fetchGap}
              onScrolled={(scrolled) => setReasons({ scrolled })}
            />
          ) : from ? (
            <Empty icon={Inbox} title={`No event in this range${when ? ' meets this condition' : ''}`}>
              <p>A range goes by the times that events carry, which may be long before they came.</p>
            </Empty>
          ) : (
            <Empty icon={Inbox} title={when ? 'No event in history meets this condition' : 'No events here yet'}>
              <p>
                They show up as they come. Publish one, or <a href={hrefOf('start')}>connect a client</a>.
              </p>
            </Empty>
          )}
        </div>
        {selected.length > 0 && (
          <div className="bar selection" role="group" aria-label="Selection">
            <strong className="number">{plural(selected.length, 'event')} selected</strong>
            <span className="grow muted small clip">{selected.length === 1 && 'Shift or Ctrl selects more.'}</span>
            {isAnalyst && (
              <Button
                icon={Workflow}
                disabled={selected.length > MOST_FOR_A_PATTERN}
                title={`From up to ${MOST_FOR_A_PATTERN} events`}
                onClick={makeLike}
              >
                A pattern like this
              </Button>
            )}
            <IconButton icon={X} label="Select none" onClick={() => select([])} />
          </div>
        )}
      </section>
      {shown && (
        <EventPane
          listed={shown}
          other={selected.length === 2 ? selected[0] : undefined}
          following={!selected.length}
          onPin={() => selected.length || select([shown])}
        />
      )}
      {exporting && (
        <ExportDialog
          {...{ choice, selected }}
          listed={items?.filter(isEvent) ?? []}
          onClose={() => setExporting(false)}
        />
      )}
    </>
  );
}
