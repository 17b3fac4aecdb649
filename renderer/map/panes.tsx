import type { ReactNode } from 'react';
import type { MapNode } from '../../broker/features/map/api.ts';
import type { Output } from '../../sdk/api/index.ts';
import { hrefOnMap, lineOf } from '../dependants/dependants.ts';
import { Badge, Bullets, Section } from '../ui/controls.tsx';
import { formatCount } from '../ui/format.ts';
import { lookOf, titleOf } from './kinds.ts';
import { rateText, stateOf } from './NodeFace.tsx';

type Answer = Output<'map.get'>;

const NameOf = ({ node }: { node: MapNode }): ReactNode =>
  node.folded ? (
    titleOf(node)
  ) : (
    <>
      <span className="muted">{node.kind} </span>
      <a href={hrefOnMap(node.id)}>{node.name}</a>
    </>
  );

/** The edges at one side of the chosen node, in words. */
function Side({ title, map, far }: { title: string; map: Answer; far: 'from' | 'to' }): ReactNode {
  const edges = map.edges.filter((edge) => edge[far === 'to' ? 'from' : 'to'] === map.chosen!.id);
  return (
    <Section title={title}>
      {!edges.length && <p className="muted">Nothing.</p>}
      <ul>
        {edges.map(({ [far]: id, how, rate }) => (
          <li key={id}>
            <NameOf node={map.nodes.find((node) => node.id === id)!} />
            <span className="muted number">
              {how === 'inhibits' && ' (inhibition)'} {rate ? rateText(rate) : ''}
            </span>
          </li>
        ))}
      </ul>
    </Section>
  );
}

export function ChosenPane({ map, chosen }: { map: Answer; chosen: MapNode }): ReactNode {
  const { kind, name, note, faults } = chosen;
  const [, tone, home] = lookOf(kind);
  return (
    <section className="graph-pane" aria-label="Chosen">
      <div className="bar">
        <Badge tone={tone}>{kind}</Badge>
        <h2 className="clip">{name}</h2>
        {home && (
          <a className="link" href={home(name)}>
            Open it
          </a>
        )}
        <span className="muted small number grow clip">
          {[...stateOf(chosen), ...(note ? [note] : [])].join(' · ')}
        </span>
      </div>
      <div className="scroll graph-columns" tabIndex={0}>
        {faults.length > 0 && (
          <Section title="Faults">
            <div className="graph-faults">
              <Bullets items={faults} />
            </div>
          </Section>
        )}
        <Section title="What depends on it">
          {!map.dependants.length && <p className="muted">Nothing that you may see.</p>}
          <Bullets items={map.dependants.map(lineOf)} />
        </Section>
        <Side title="Comes from" map={map} far="from" />
        <Side title="Goes to" map={map} far="to" />
      </div>
    </section>
  );
}

export function ListPane({ title, map, children }: { title: string; map: Answer; children?: ReactNode }): ReactNode {
  const { listed, listedCount } = map;
  const count = formatCount(listedCount);
  return (
    <section className="graph-pane" aria-label={title}>
      <div className="bar">
        <h2>{title}</h2>
        <span className="muted small number grow" role="status">
          {listedCount > listed.length ? `${listed.length} of ${count}. Search for the others.` : count}
        </span>
        {children}
      </div>
      <ul className="scroll graph-list">
        {listed.map((node) => (
          <li key={node.id}>
            <NameOf node={node} /> <span className="muted number">{stateOf(node).join(' · ')}</span>{' '}
            <span className="graph-faults">{node.faults.join('. ')}</span>
          </li>
        ))}
      </ul>
    </section>
  );
}
