import { FileText } from 'lucide-react';
import { useRef, useState, type ComponentProps, type KeyboardEvent, type ReactNode } from 'react';
import type { Element } from '../../engine/language/index.ts';
import { TagIcon } from '../tree/NodeFace.tsx';
import { SearchBox, SimulatedBadge } from '../ui/controls.tsx';
import { formatCount, formatRate } from '../ui/format.ts';
import { useRows } from '../ui/use-rows.ts';
import { useComposer } from '../draft/context.ts';
import { addAtSelection, useDraft } from '../draft/draft.ts';
import { dragSource } from './drag.ts';
import { element, fromTag } from '../draft/edits.ts';
import { MOST_TOPICS, useTopics } from '../draft/topics.ts';

const ROW_HEIGHT = 26;

function PaletteItem({ added, disabled, ...rest }: ComponentProps<'button'> & { added: Element }): ReactNode {
  const { vocabulary } = useComposer();
  const readable = useDraft((draft) => draft.readable);
  const usable = readable && !disabled;
  const add = (): void => addAtSelection(added, vocabulary);
  return (
    <button
      type="button"
      className="row"
      disabled={!usable}
      onClick={add}
      {...(usable && dragSource({ added }))}
      {...rest}
    />
  );
}

function Topics(): ReactNode {
  const [search, setSearch] = useState('');
  const { topics, more, error } = useTopics(search.trim());
  const [current, setCurrent] = useState(0);
  const frame = useRef<HTMLDivElement>(null);
  const count = topics?.length ?? 0;
  const list = useRows(frame, count, ROW_HEIGHT);
  const rows = list.getVirtualItems();
  const stop = rows.some(({ index }) => index === current) ? current : rows[0]?.index;

  /** The list is one stop for Tab, and the arrows move in it. */
  function onKeyDown(event: KeyboardEvent, from: number): void {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    frame.current?.querySelector<HTMLElement>(`[data-index="${from + step}"]`)?.focus();
  }
  const note = error ?? (more ? `These are the first ${MOST_TOPICS}. Search to find the others.` : undefined);
  const none = search ? 'No topic has that in it.' : 'No events have come yet.';
  return (
    <>
      <div className="row">
        <SearchBox
          label="Search topics"
          value={search}
          onText={setSearch}
          onKeyDown={(event) => onKeyDown(event, (rows[0]?.index ?? 0) - 1)}
        />
      </div>
      <div ref={frame} className="scroll">
        <ul className="offered" aria-label="Topics" style={{ height: list.getTotalSize() }}>
          {rows.map(({ index, start }) => {
            const { topic, preview, simulated, rate, count, inFile } = topics![index]!;
            return (
              <li key={`${inFile} ${topic}`} style={{ top: start }}>
                <PaletteItem
                  added={element('event', { topic })}
                  title={`${topic}\n${preview ?? 'In the file'}`}
                  data-index={index}
                  tabIndex={index === stop ? 0 : -1}
                  onFocus={() => setCurrent(index)}
                  onKeyDown={(event) => onKeyDown(event, index)}
                >
                  {inFile ? (
                    <FileText />
                  ) : simulated ? (
                    <SimulatedBadge topic={topic} />
                  ) : (
                    <span className="dot" data-tone="event" />
                  )}
                  <span className="clip grow">{simulated ? topic.replace(/^simulated\//, '…/') : topic}</span>
                </PaletteItem>
                <span className="traffic-figure number">{rate ? formatRate(rate) : formatCount(count)}</span>
              </li>
            );
          })}
        </ul>
        {(note ?? !count) && <p className="note">{note ?? (topics ? none : 'Loading…')}</p>}
      </div>
    </>
  );
}

export function Palette(): ReactNode {
  const { vocabulary } = useComposer();
  return (
    <section className="pane side palette" aria-label="Palette">
      <h3>Nodes</h3>
      <ul className="tags">
        {vocabulary.tags
          .filter(({ place }) => place === 'pattern')
          .map((tag) => (
            <li key={tag.name}>
              <PaletteItem
                added={fromTag(tag)}
                disabled={tag.stopped}
                title={tag.stopped ? `${tag.service} is stopped` : tag.summary}
              >
                <TagIcon tag={tag.name} vocabulary={vocabulary} />
                <span className="clip grow">{tag.title}</span>
              </PaletteItem>
            </li>
          ))}
      </ul>
      <h3>Topics</h3>
      <Topics />
    </section>
  );
}
