import { memo, useEffect, useId, useLayoutEffect, useRef, useState, type KeyboardEvent, type ReactNode } from 'react';
import type { ListedEvent } from '../../sdk/api/index.ts';
import { brokerNow } from '../connection/connection.ts';
import { SimulatedBadge } from '../ui/controls.tsx';
import { Preview } from '../ui/DataView.tsx';
import { formatDay, formatShare, formatTimeOfDay } from '../ui/format.ts';
import { useHold } from '../ui/hold.ts';
import { useGradually } from '../ui/slices.ts';
import { useRows } from '../ui/use-rows.ts';
import { isEvent, isGap, placeOf, type Gap, type Item } from './feed.ts';

const ROW = 28;
const STEPS: Record<string, number> = {
  ArrowUp: -1,
  ArrowDown: 1,
  PageUp: -20,
  PageDown: 20,
  Home: -Infinity,
  End: Infinity,
};

interface CellsProps {
  event: ListedEvent;
  oneTopic: boolean;
  dated: boolean;
}

const Cells = memo(function Cells({ event, oneTopic, dated }: CellsProps): ReactNode {
  const label = event.simulated && <SimulatedBadge topic={event.topic} />;
  return (
    <>
      <span role="gridcell" className="muted number small">
        {dated && `${formatDay(event.time)}, `}
        {formatTimeOfDay(event.time)}
      </span>
      {!oneTopic && (
        <span role="gridcell" className="clip small" title={event.topic}>
          {label} {event.topic}
        </span>
      )}
      <span role="gridcell" className="clip">
        {oneTopic && label} <Preview text={event.preview} />
      </span>
    </>
  );
});

interface GapProps extends Pick<Props, 'newest' | 'onFetch'> {
  gap: Gap;
  isStopped: boolean;
  onStop: (isStopped: boolean) => void;
}

/** While it is in sight, the search goes on. */
function GapCell({ gap, newest, isStopped, onFetch, onStop }: GapProps): ReactNode {
  useEffect(() => (gap.lost || isStopped ? undefined : onFetch(gap)), [gap, isStopped, onFetch]);
  const lost = gap.after ? 'Some events between these are no longer kept.' : 'History reaches no further back.';
  const done = `about ${formatShare((newest - gap.before) / (newest - gap.after))}`;
  return (
    <span role="gridcell" className="gap">
      {gap.lost ? lost : isStopped ? `The search was stopped at ${done}.` : `Searching earlier events, ${done}…`}{' '}
      {!gap.lost && (
        <button type="button" className="link" onClick={() => onStop(!isStopped)}>
          {isStopped ? 'Go on' : 'Stop'}
        </button>
      )}
    </span>
  );
}

interface Props {
  items: Item[];
  /** The highest sequence number that has been asked about. */
  newest: number;
  /** All are on the topic that the heading names, so it needs no column. */
  oneTopic: boolean;
  /** The last one is the one in the pane. */
  selected: ListedEvent[];
  onSelect: (events: ListedEvent[]) => void;
  onFetch: (gap: Gap) => void;
  /** Each says whether the list must stand still for that reason. */
  onHold: (held: boolean) => void;
  onScrolled: (scrolled: boolean) => void;
}

export function EventList(props: Props): ReactNode {
  const { items, newest, oneTopic, selected, onSelect, onFetch, onHold, onScrolled } = props;
  const [isStopped, onStop] = useState(false);
  const id = useId();
  const frame = useRef<HTMLDivElement>(null);
  const hold = useHold(onHold);
  const list = useRows(frame, items.length, ROW, ROW);
  const current = selected.at(-1);
  const chosen = new Set(selected.map(({ sequence }) => sequence));
  const indexOf = (event: ListedEvent | undefined): number =>
    event ? items.findIndex((item) => placeOf(item) === event.sequence) : -1;

  // Rows that are let in above a list that is scrolled must not push away the ones being read.
  const top = useRef<number>(null);
  useLayoutEffect(() => {
    const added = items.findIndex((item) => placeOf(item) === top.current);
    if (added > 0 && list.scrollOffset) frame.current!.scrollTop += added * ROW;
    top.current = placeOf(items[0]!);
  }, [items, list]);

  function pick(event: ListedEvent, how: { shiftKey: boolean; ctrlKey: boolean; metaKey: boolean }): void {
    const [from, to] = [indexOf(selected[0]), indexOf(event)];
    if (how.shiftKey && from >= 0) {
      const range = items.slice(Math.min(from, to), Math.max(from, to) + 1).filter(isEvent);
      onSelect(from > to ? range.reverse() : range);
    } else if (!how.ctrlKey && !how.metaKey) onSelect([event]);
    else if (chosen.has(event.sequence)) onSelect(selected.filter(({ sequence }) => sequence !== event.sequence));
    else onSelect([...selected, event]);
  }

  function onKeyDown(key: KeyboardEvent): void {
    const step = STEPS[key.key];
    if (key.key === 'Escape') onSelect([]);
    if (!step) return;
    key.preventDefault();
    const index = Math.max(0, Math.min(items.length - 1, indexOf(current) + step));
    const next = (step > 0 ? items.slice(index) : items.slice(0, index + 1).reverse()).find(isEvent);
    list.scrollToIndex(next ? indexOf(next) : index);
    if (next) pick(next, key);
  }

  const wanted = list.getVirtualItems();
  const rows = wanted.slice(0, useGradually([...wanted.keys()]));
  const today = new Date(brokerNow()).toDateString();
  const dated = rows
    .map(({ index }) => items[index]!)
    .some((it) => isEvent(it) && new Date(it.time).toDateString() !== today);
  const inSight = current && rows.some(({ index }) => placeOf(items[index]!) === current.sequence);
  return (
    <div
      ref={frame}
      className="scroll events"
      data-one-topic={oneTopic || undefined}
      data-dated={dated || undefined}
      role="grid"
      aria-label="Event list"
      aria-multiselectable
      aria-rowcount={items.length + 1}
      aria-activedescendant={inSight ? `${id}${current.sequence}` : undefined}
      tabIndex={0}
      onKeyDown={onKeyDown}
      onScroll={({ currentTarget }) => onScrolled(currentTarget.scrollTop > 0)}
    >
      <div role="row" className="head" aria-rowindex={1}>
        {['Time', ...(oneTopic ? [] : ['Topic']), 'Body'].map((name) => (
          <span key={name} role="columnheader">
            {name}
          </span>
        ))}
      </div>
      <div role="rowgroup" style={{ height: list.getTotalSize(), paddingTop: rows[0]?.start }} {...hold}>
        {rows.map(({ index }) => {
          const item = items[index]!;
          const place = placeOf(item);
          return (
            <div
              // By its place in the list: in a busy one all the events are new each time, and their elements can stay.
              key={index}
              id={`${id}${place}`}
              role="row"
              aria-rowindex={index + 2}
              aria-selected={chosen.has(place)}
              onClick={(click) => isEvent(item) && pick(item, click)}
            >
              {isGap(item) ? (
                <GapCell gap={item} {...{ newest, isStopped, onFetch, onStop }} />
              ) : (
                <Cells event={item} {...{ oneTopic, dated }} />
              )}
            </div>
          );
        })}
      </div>
    </div>
  );
}
