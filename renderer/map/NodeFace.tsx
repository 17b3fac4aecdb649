import { TriangleAlert } from 'lucide-react';
import { Fragment, type ComponentProps, type ReactNode } from 'react';
import type { MapNode } from '../../broker/features/map/api.ts';
import { plural } from '../../engine/language/index.ts';
import { currentQuery, hrefOf } from '../navigation/route.ts';
import { hrefOnMap } from '../dependants/dependants.ts';
import { formatRate } from '../ui/format.ts';
import { lookOf, titleOf } from './kinds.ts';

/** As many letters as fit under a name. */
const ROOM = 20;

/** People are told seldom, and that would round to nothing in a second. */
export const rateText = (rate: number): string =>
  rate < 0.1 ? formatRate(rate * 60).replace('/s', '/min') : formatRate(rate);

export const stateOf = ({ rate, alarms, isOff, simulated }: MapNode): string[] =>
  [isOff && 'off', alarms && plural(alarms, 'alarm'), rate && rateText(rate), simulated && 'simulated'].filter(
    (each) => typeof each === 'string',
  );

/** A link that chooses the node, or that lists what a folded one stands for. */
export function NodeFace({ node, ...rest }: { node: MapNode } & ComponentProps<'a'>): ReactNode {
  const { id, kind, faults, folded, alarms, isOff, note } = node;
  const [Icon, tone] = lookOf(kind);
  const [title, state] = [titleOf(node), stateOf(node)];
  const facts = [...(folded ? [] : [kind]), ...state].join(' · ');
  const isCrowded = !folded && facts.length > ROOM;
  return (
    <a
      className="graph-node"
      href={folded ? hrefOf('map', { node: currentQuery().node, kind }) : hrefOnMap(id)}
      title={[title, facts, note, ...faults].filter(Boolean).join('\n')}
      data-tone={faults.length ? 'bad' : alarms ? 'wait' : isOff ? 'plain' : tone}
      data-marked={faults.length || alarms ? '' : undefined}
      data-faint={folded || isOff ? '' : undefined}
      {...rest}
    >
      {faults.length ? <TriangleAlert /> : <Icon />}
      <strong>
        {title.split(/(?<=[/:.])/).map((part, index) => (
          <Fragment key={index}>
            {index > 0 && <wbr />}
            {part}
          </Fragment>
        ))}
      </strong>
      {isCrowded && <span className="unseen">{kind} ·</span>}
      <span className="clip number">{isCrowded ? state.join(' · ') : facts || 'List them'}</span>
      {faults.length > 0 && <span className="unseen">{faults.join('. ')}</span>}
    </a>
  );
}
