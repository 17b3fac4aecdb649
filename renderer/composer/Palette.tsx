import { useState, type ReactNode } from 'react';
import { elementAt, type Element } from '../../broker/language/index.ts';
import { TagIcon } from '../tree/NodeFace.tsx';
import { Badge, SearchBox, SimulatedBadge } from '../ui/controls.tsx';
import { useSurroundings } from './context.ts';
import { editTree, useDraft } from './draft.ts';
import { dragSource } from './drag.ts';
import { element, fromTag, insert, isPattern } from './edits.ts';

const MAX_TOPICS = 100;

function PaletteItem({ added, hint, children }: { added: Element; hint: string; children: ReactNode }): ReactNode {
  const { vocabulary } = useSurroundings();
  const readable = useDraft((draft) => draft.readable);
  const add = (): void =>
    editTree((root) => {
      const { selected = [] } = useDraft.getState();
      const onCanvas = elementAt(root, selected) && isPattern(elementAt(root, selected.slice(0, 1))!);
      return insert(root, { path: onCanvas ? selected : [], side: 'on' }, added, vocabulary);
    });
  return (
    <li>
      <button type="button" className="row" title={hint} disabled={!readable} onClick={add} {...dragSource({ added })}>
        {children}
      </button>
    </li>
  );
}

export function Palette(): ReactNode {
  const { vocabulary, topics } = useSurroundings();
  const [search, setSearch] = useState('');
  const found = topics.filter(({ topic }) => topic.toLowerCase().includes(search.toLowerCase()));
  return (
    <section className="pane side palette" aria-label="Palette">
      <h3>Nodes</h3>
      <ul className="tags">
        {vocabulary.tags
          .filter(({ place }) => place === 'pattern')
          .map((tag) => (
            <PaletteItem key={tag.name} added={fromTag(tag)} hint={tag.summary}>
              <TagIcon tag={tag.name} vocabulary={vocabulary} />
              <span className="clip grow">{tag.title}</span>
              {tag.stopped ? <Badge tone="bad">stopped</Badge> : <code aria-hidden>{tag.name}</code>}
            </PaletteItem>
          ))}
      </ul>
      <h3>Live topics</h3>
      <div className="row">
        <SearchBox label="Search topics" value={search} onText={setSearch} />
      </div>
      <ul className="scroll">
        {found.slice(0, MAX_TOPICS).map(({ topic, preview, simulated }) => (
          <PaletteItem key={topic} added={element('event', { topic })} hint={`${topic}\n${preview}`}>
            {simulated ? <SimulatedBadge topic={topic} /> : <span className="dot" data-tone="event" />}
            <span className="clip grow">{topic}</span>
          </PaletteItem>
        ))}
        {found.length > MAX_TOPICS && <li className="note">Search to find the other {found.length - MAX_TOPICS}.</li>}
        {!found.length && <li className="note">{search ? 'No topic has that in it.' : 'No events have come yet.'}</li>}
      </ul>
    </section>
  );
}
