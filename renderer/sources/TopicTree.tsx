import { ChevronDown, ChevronRight, RadioTower } from 'lucide-react';
import { memo, useEffect, useId, useRef, useState, type KeyboardEvent, type ReactNode } from 'react';
import { create } from 'zustand';
import type { TopicRow } from '../../sdk/api/index.ts';
import { plural } from '../../engine/language/index.ts';
import { usePoll } from '../connection/calls.ts';
import { changeQuery, useQuery, type Query } from '../navigation/route.ts';
import { SearchBox, SimulatedBadge } from '../ui/controls.tsx';
import { Preview } from '../ui/DataView.tsx';
import { formatCount, formatDateTime, formatRate } from '../ui/format.ts';
import { useGradually } from '../ui/slices.ts';
import { Pending } from '../ui/states.tsx';
import { Tabs } from '../ui/Tabs.tsx';
import { chooseTopic, useChoice } from './choices.ts';

const ROW = 27;
const INDENT = 14;
/** The broker sends the rows in sight, and one stride of them above and below. */
const STRIDE = 12;

/** The branches that have been opened or closed. */
const useToggled = create<{ toggled: ReadonlyMap<string, boolean> }>(() => ({ toggled: new Map() }));

function toggle(id: string, open: boolean): void {
  useToggled.setState(({ toggled }) => ({ toggled: new Map(toggled).set(id, open) }));
}

/** Opens the branches above a topic, which a link or Back may have chosen. */
function reveal(topic: string): void {
  const levels = topic.replace(/\/#$/, '').split('/');
  const above = levels.map((_level, depth) => [levels.slice(0, depth).join('/'), true] as const).slice(1);
  useToggled.setState(({ toggled }) => ({ toggled: new Map([...toggled, ...above]) }));
}

const Row = memo(function Row({ row, id, chosen }: { row: TopicRow; id: string; chosen: boolean }): ReactNode {
  const { name, depth, source, filter, open, rate, preview, topicCount, simulated, count, lastSeen } = row;
  const label = filter === '#' ? name : filter.replace(/\/#$/, '');
  return (
    <div
      id={id}
      role="treeitem"
      className="topic-row"
      aria-level={depth + 1}
      aria-selected={chosen}
      aria-expanded={open}
      title={`${label}\n${plural(count, 'event')}, the last at ${formatDateTime(lastSeen)}`}
      style={{ paddingLeft: 4 + depth * INDENT }}
      onClick={() => chooseTopic(filter, source)}
      onDoubleClick={() => toggle(row.id, !open)}
    >
      <span
        className="twisty"
        onClick={(event) => {
          if (open === undefined) return;
          event.stopPropagation();
          toggle(row.id, !open);
        }}
      >
        {open !== undefined && (open ? <ChevronDown /> : <ChevronRight />)}
      </span>
      {filter === '#' && <RadioTower className="muted" />}
      {/* The row's name is its whole topic, without the figures, which a screen reader would read out at each change. */}
      <span className="unseen">{label}</span>
      <span className="contents" aria-hidden>
        <span className="name clip">{name || '(empty)'}</span>
        {simulated && <SimulatedBadge topic={depth ? 'simulated/' : undefined} />}
        <span className="value clip grow">
          {preview === undefined ? plural(topicCount, 'topic') : <Preview text={preview} />}
        </span>
        <span className="rate number" data-idle={rate === 0 || undefined}>
          {formatRate(rate)}
        </span>
      </span>
    </div>
  );
});

export function TopicTree(): ReactNode {
  const { topic, source } = useChoice();
  const { search = '', group } = useQuery();
  const bySource = group === 'source';
  const { toggled } = useToggled();
  useEffect(() => reveal(topic), [topic]);
  const id = useId();
  const frame = useRef<HTMLDivElement>(null);
  const [first, setFirst] = useState(0);
  const branches = (open: boolean): string[] => [...toggled].filter((each) => each[1] === open).map(([name]) => name);
  const { data: tree, error } = usePoll('topics.tree', {
    ...{ search, bySource, opened: branches(true), closed: branches(false) },
    offset: Math.max(0, first - STRIDE),
    limit: Math.ceil(screen.height / ROW) + 3 * STRIDE,
  });
  const rows = tree?.rows ?? [];
  const shown = useGradually(rows.map((row) => row.id));
  const isAll = topic === '#' && source === undefined;
  const index = rows.findIndex((row) => row.filter === topic && row.source === source);
  const activeId = isAll ? `${id}all` : index < 0 || index >= shown ? undefined : `${id}${tree!.offset + index}`;

  function regroup(changes: Query): void {
    frame.current?.scrollTo(0, 0);
    changeQuery(changes, 'search' in changes ? 'replace' : 'push');
  }

  function onKeyDown(event: KeyboardEvent): void {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    const row = rows[index];
    if (step) {
      const next = index < 0 && !isAll ? 0 : index + step;
      if (rows[next]) chooseTopic(rows[next].filter, rows[next].source, 'replace');
      else if (next < 0 && !tree!.offset) chooseTopic('#', undefined, 'replace');
      document
        .getElementById(next < 0 ? `${id}all` : `${id}${tree!.offset + next}`)
        ?.scrollIntoView({ block: 'nearest' });
    } else if (/^Arrow/.test(event.key) && row?.open !== undefined) toggle(row.id, event.key === 'ArrowRight');
    else return;
    event.preventDefault();
  }

  return (
    <section className="pane side topics" aria-label="Topics">
      <div className="bar">
        <SearchBox label="Search" value={search} onText={(text) => regroup({ search: text })} />
        <Tabs
          compact
          label="Group by"
          tabs={{ topic: 'Topics', source: 'Sources' }}
          chosen={bySource ? 'source' : 'topic'}
          onChoose={(name) => regroup({ group: name === 'source' ? name : undefined })}
        />
      </div>
      {tree ? (
        <div
          ref={frame}
          className="scroll"
          role="tree"
          aria-label="Topic tree"
          aria-activedescendant={activeId}
          tabIndex={0}
          onKeyDown={onKeyDown}
          onScroll={({ currentTarget }) => setFirst(Math.floor(currentTarget.scrollTop / ROW / STRIDE) * STRIDE)}
        >
          <div
            id={`${id}all`}
            role="treeitem"
            className="topic-row all"
            aria-selected={isAll}
            onClick={() => chooseTopic('#')}
          >
            <strong>All topics</strong>
            <span className="value grow">
              {search ? `${formatCount(tree.topicCount)} found` : formatCount(tree.topicCount)}
            </span>
            <span className="rate number">{formatRate(tree.rate)}</span>
          </div>
          <div
            role="group"
            style={{ height: tree.rowCount * ROW, paddingTop: Math.min(tree.offset, tree.rowCount) * ROW }}
          >
            {rows.slice(0, shown).map((row, at) => (
              <Row key={row.id} row={row} id={`${id}${tree.offset + at}`} chosen={at === index} />
            ))}
          </div>
        </div>
      ) : (
        <Pending what="the topics" error={error} />
      )}
      {tree?.rowCount === 0 && (
        <p className="padded muted small none">
          {search ? 'No topic has that in it.' : 'No events that you may read have come yet.'}
        </p>
      )}
    </section>
  );
}
