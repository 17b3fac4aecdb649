import { ChevronDown, ChevronRight } from 'lucide-react';
import { useState, type KeyboardEvent, type ReactNode } from 'react';
import { plural } from '../../broker/language/index.ts';
import { usePoll } from '../connection/calls.ts';
import { chooseWithArrows } from '../ui/arrow-keys.ts';
import { SearchBox, SimulatedBadge } from '../ui/controls.tsx';
import { Preview } from '../ui/DataView.tsx';
import { formatRate } from '../ui/format.ts';
import { Pending } from '../ui/states.tsx';
import { filterOf, topicRows, type TopicRow } from './topic-rows.ts';

const MAX_ROWS = 400;
const INDENT = 14;

interface RowProps {
  row: TopicRow;
  chosen: boolean;
  onChoose: () => void;
  onOpen: (open: boolean) => void;
}

function Row({ row, chosen, onChoose, onOpen }: RowProps): ReactNode {
  const { name, path, depth, own, rate, open, children, topicCount, simulated } = row;
  const onKeyDown = ({ key }: KeyboardEvent): void => {
    if (key === 'ArrowLeft' || key === 'ArrowRight') onOpen(key === 'ArrowRight');
  };
  return (
    <button
      type="button"
      role="treeitem"
      className="topic-row"
      data-item
      aria-label={path}
      aria-level={depth + 1}
      aria-selected={chosen}
      aria-expanded={children.size ? open : undefined}
      tabIndex={chosen ? 0 : -1}
      title={path}
      style={{ paddingLeft: 4 + depth * INDENT }}
      onClick={onChoose}
      onKeyDown={onKeyDown}
    >
      <span
        className="twisty"
        onClick={(event) => {
          if (children.size) event.stopPropagation();
          onOpen(!open);
        }}
      >
        {children.size > 0 && (open ? <ChevronDown /> : <ChevronRight />)}
      </span>
      <span className="name clip">{name || '(empty)'}</span>
      {simulated && <SimulatedBadge topic={path} />}
      <span className="value clip grow">{own ? <Preview text={own.preview} /> : plural(topicCount, 'topic')}</span>
      <span className="rate number" data-idle={rate === 0 || undefined}>
        {formatRate(rate)}
      </span>
    </button>
  );
}

export function TopicTree({ filter, onChoose }: { filter: string; onChoose: (filter: string) => void }): ReactNode {
  const { data: topics, error } = usePoll('topics.list', {});
  const [search, setSearch] = useState('');
  const [opened, setOpened] = useState<ReadonlyMap<string, boolean>>(new Map());
  const rows = topicRows(topics ?? [], search, opened);
  const shown = rows.slice(0, MAX_ROWS);
  return (
    <section className="pane side topics" aria-label="Topics">
      <div className="bar">
        <SearchBox label="Search topics" value={search} onText={setSearch} />
      </div>
      {topics ? (
        <div className="scroll">
          <div role="tree" aria-label="Topic tree" onKeyDown={chooseWithArrows}>
            <button
              type="button"
              role="treeitem"
              className="topic-row all"
              data-item
              aria-selected={filter === '#'}
              onClick={() => onChoose('#')}
            >
              <strong>All topics</strong>
              <span className="value grow">{topics.length.toLocaleString('en')}</span>
              <span className="rate number">{formatRate(topics.reduce((sum, { rate }) => sum + rate, 0))}</span>
            </button>
            {shown.map((row) => (
              <Row
                key={row.path}
                row={row}
                chosen={filterOf(row) === filter}
                onChoose={() => onChoose(filterOf(row))}
                onOpen={(open) => setOpened(new Map(opened).set(row.path, open))}
              />
            ))}
          </div>
          {rows.length > MAX_ROWS && (
            <p className="padded muted small">Search to find the other {rows.length - MAX_ROWS}.</p>
          )}
          {!rows.length && (
            <p className="padded muted small">{search ? 'No topic has that in it.' : 'No events have come yet.'}</p>
          )}
        </div>
      ) : (
        <Pending what="the topics" error={error} />
      )}
    </section>
  );
}
