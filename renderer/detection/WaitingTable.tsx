import type { ReactNode } from 'react';
import type { NodeInfo, WaitingInfo } from '../../sdk/api/index.ts';
import { stringifyJson, type Vocabulary } from '../../engine/language/index.ts';
import { titleOf } from '../tree/NodeFace.tsx';
import { Preview } from '../ui/DataView.tsx';
import { formatTime, formatTimeLeft } from '../ui/format.ts';
import { nodesOf } from './explanation.ts';

const MAX_ROWS = 100;
const LONGEST_PREVIEW = 200;

/** An operator tells only its next deadline for a key, which is that of the oldest occurrence. */
function expiryOf(waiting: WaitingInfo, node: NodeInfo): string | undefined {
  const ofKey = ({ key }: { key: string | null }): boolean => key === waiting.key;
  return waiting.expires ?? (node.waiting.find(ofKey) === waiting ? node.waitsFor.find(ofKey)?.deadline : undefined);
}

/** The occurrences that wait anywhere in the tree, newest first. */
export function WaitingTable({
  tree,
  now,
  vocabulary,
}: {
  tree: NodeInfo;
  now: string;
  vocabulary: Vocabulary;
}): ReactNode {
  const rows = nodesOf(tree)
    .flatMap((node) => node.waiting.map((waiting) => ({ node, ...waiting, expires: expiryOf(waiting, node) })))
    .sort((a, b) => b.end.localeCompare(a.end))
    .slice(0, MAX_ROWS);
  if (!rows.length)
    return (
      <p className="padded muted">
        Events that have begun a match wait here, until it is complete or their time runs out.
      </p>
    );
  return (
    <div className="scroll" role="group" aria-label="What waits" tabIndex={0}>
      <table className="table waiting">
        <thead>
          <tr>
            <th>Key</th>
            <th>Waits at</th>
            <th>Since</th>
            <th>Last event</th>
            <th>Time left</th>
          </tr>
        </thead>
        <tbody>
          {rows.map(({ node, key, begin, expires, events, eventCount }, index) => {
            const last = events.at(-1);
            const preview = last && stringifyJson(last.data).slice(0, LONGEST_PREVIEW);
            return (
              <tr key={index}>
                <td title={key ?? undefined}>{key ?? '–'}</td>
                <td>{titleOf(node, vocabulary)}</td>
                <td className="muted number">{formatTime(begin)}</td>
                <td title={preview}>
                  {last?.topic} {eventCount > 1 && `+${eventCount - 1} `}
                  {preview && <Preview text={preview} />}
                </td>
                <td className="number">{expires ? formatTimeLeft(expires, now) : '–'}</td>
              </tr>
            );
          })}
        </tbody>
      </table>
    </div>
  );
}
