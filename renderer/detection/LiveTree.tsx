import './detection.css';
import type { ReactNode } from 'react';
import type { MatchEvent, NodeInfo } from '../../sdk/api/index.ts';
import { isRecord, placeAttributes, stringifyJson, type Vocabulary } from '../../engine/language/index.ts';
import { NodeFace, StepNumber, faceHeight, faceWidth, titleOf } from '../tree/NodeFace.tsx';
import { TreeCanvas, type TreeItem } from '../tree/TreeCanvas.tsx';
import { Badge } from '../ui/controls.tsx';
import { Preview } from '../ui/DataView.tsx';
import { formatBriefTime, formatCount, formatRate, formatTimeLeft } from '../ui/format.ts';
import type { Marks } from './explanation.ts';
import type { Flow } from './use-live-state.ts';

const EVENT_WIDTH = 190;
const BRANCH_WIDTH = 330;
const FILLED_WIDTH = 300;
const LONGEST_PREVIEW = 200;
/** These two must agree with detection.css. The room for waits is fixed, so that the tree holds still. */
const FOOT_HEIGHT = 29;
const WAIT_HEIGHT = 22;
const MAX_FILLING = 3;

interface Scene {
  vocabulary: Vocabulary;
  now: string;
  /** How many lines each node that can wait has for it. */
  lines: number;
  /** The answer to "why?", while one is shown. */
  marks?: Marks;
  flow?: Flow;
}

const canWait = ({ tag }: NodeInfo): boolean => !['event', 'or', 'not'].includes(tag);

function Waits({ node, scene: { now, lines } }: { node: NodeInfo; scene: Scene }): ReactNode {
  return (
    <ul className="waits" style={{ height: lines * WAIT_HEIGHT }}>
      {node.waitsFor.slice(0, lines).map(({ key, what, deadline }, index) => (
        <li key={index} className="row">
          {key !== null && <Badge tone="wait">{key}</Badge>}
          <span className="clip grow" title={what}>
            <span className="muted">waits for</span> {what}
          </span>
          {deadline && <span className="muted number">{formatTimeLeft(deadline, now)}</span>}
        </li>
      ))}
      {!node.waitsFor.length && <li className="row muted">Nothing waits here</li>}
    </ul>
  );
}

function Filling({ events }: { events: MatchEvent[] }): ReactNode {
  const shown = events.length > MAX_FILLING ? events.slice(1 - MAX_FILLING) : events;
  return (
    <ul className="waits">
      {shown.length < events.length && <li className="row muted">{events.length - shown.length} earlier, and</li>}
      {shown.map(({ time, data }, index) => {
        // The node and the line say these already.
        const { time: _time, topic: _topic, ...rest } = isRecord(data) ? data : { value: data };
        const text = stringifyJson(rest).slice(0, LONGEST_PREVIEW);
        return (
          <li key={index} className="row" title={text}>
            <span className="muted number">{formatBriefTime(time)}</span>
            <span className="clip">
              <Preview text={text} />
            </span>
          </li>
        );
      })}
    </ul>
  );
}

function toItem(node: NodeInfo, scene: Scene, parent?: NodeInfo, index = 0): TreeItem {
  const { vocabulary, marks, flow } = scene;
  const mark = marks?.get(node.id);
  const rate = flow?.get(node.id) ?? 0;
  // While a match is shown in its places, what waits now would only distract.
  const showsWaits = canWait(node) && ![...(marks?.values() ?? [])].some(({ events }) => events);
  const lines = showsWaits ? scene.lines : Math.min(mark?.events?.length ?? 0, MAX_FILLING);
  const waiting = node.waitingCount > 0 || node.waitsFor.length > 0;
  const content = (
    <div
      className="node-card live"
      role="group"
      aria-label={titleOf(node, vocabulary)}
      data-waiting={waiting || undefined}
      data-tone={mark?.tone}
    >
      {mark && (
        <span className="mark" title={mark.text}>
          {mark.word}
        </span>
      )}
      <StepNumber parent={parent} index={index} />
      <NodeFace node={node} vocabulary={vocabulary} />
      {showsWaits && <Waits node={node} scene={scene} />}
      {mark?.events && <Filling events={mark.events} />}
      <div className="foot row">
        <span className="grow muted number">
          {node.tag === 'not' ? (
            'Forbids a match'
          ) : (
            <>
              <strong key={node.occurred} data-flash={node.occurred > 0 || undefined}>
                {formatCount(node.occurred)}
              </strong>{' '}
              {placeAttributes(vocabulary, parent?.tag) ? 'tested' : 'occurred'}
              {rate > 0 && <span className="rate"> · {formatRate(rate)}</span>}
            </>
          )}
        </span>
        {node.waitingCount > 0 && <Badge tone="wait">{formatCount(node.waitingCount)} waiting</Badge>}
      </div>
    </div>
  );
  return {
    id: node.id,
    width: showsWaits ? BRANCH_WIDTH : mark?.events ? FILLED_WIDTH : Math.max(EVENT_WIDTH, faceWidth(node)),
    height: faceHeight(node) + FOOT_HEIGHT + (lines && lines * WAIT_HEIGHT + 6),
    content,
    edge: rate > 0 ? 'flowing' : parent?.waiting.some(({ child }) => child === node.id) ? 'waiting' : undefined,
    children: node.children.map((child, place) => toItem(child, scene, node, place)),
  };
}

export function LiveTree({ tree, ...scene }: Scene & { tree: NodeInfo }): ReactNode {
  return (
    <section className="pane grow" aria-label="Tree">
      <TreeCanvas root={toItem(tree, scene)} />
    </section>
  );
}
