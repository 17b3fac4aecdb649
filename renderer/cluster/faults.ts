/** What is wrong with the cluster, worst first. */
import type { ClusterStatus, Lag } from '../../sdk/api/index.ts';
import { listWords, plural } from '../../engine/language/index.ts';
import { formatCount, formatSpan } from '../ui/format.ts';

/** In milliseconds. Less than this is a node's ordinary work. */
const BEHIND = 2000;

export interface Fault {
  kind: 'failing' | 'behind';
  what: string;
  detail: string;
}

export const isBehind = (lag: Lag | undefined): boolean => (lag?.milliseconds ?? 0) >= BEHIND;

const failing = (what: string, detail: string): Fault => ({ kind: 'failing', what, detail });
const behind = (what: string, detail: string): Fault => ({ kind: 'behind', what, detail });

function nodeFaults({ nodes }: ClusterStatus): Fault[] {
  const versions = [...new Set(nodes.flatMap(({ figures }) => figures?.version ?? []))];
  return [
    ...nodes.flatMap(({ name, state, figures }): Fault | [] => {
      if (state === 'silent')
        return failing(`The node ${name} does not answer`, 'If it stays silent, the others take over its work.');
      if (state === 'lost')
        return failing(`The node ${name} is lost`, 'It fell silent without leaving, so its work goes to the others.');
      if (figures?.problem) return failing(`The configuration on ${name} cannot be read`, figures.problem);
      if (!isBehind(figures?.lag)) return [];
      return behind(
        `The node ${name} is behind`,
        `Its clients get events ${formatSpan(figures!.lag.milliseconds)} late.`,
      );
    }),
    ...(versions.length > 1
      ? [behind('The nodes run different versions', `They are ${listWords(versions, 'and')}.`)]
      : []),
  ];
}

export function faultsOf(cluster: ClusterStatus): Fault[] {
  const { nats, nodes, partitions, shards, hot, historyAtRisk } = cluster;
  // All else would only follow from this, or be out of date.
  if (!nats.connected)
    return [
      failing(
        'NATS cannot be reached',
        'This node refuses events and changes, and cannot see the others. It keeps trying.',
      ),
    ];
  const free = partitions.filter(({ state }) => state === 'free');
  const unserved = shards.filter(({ state }) => state !== 'serving');
  const late = partitions.filter(({ lag }) => isBehind(lag));
  const worst = Math.max(0, ...late.map(({ lag }) => lag!.milliseconds));
  const faults = [
    !nats.stream?.leader &&
      failing('The stream has no leader', nats.error ?? 'Nothing is accepted until most of its NATS servers are up.'),
    !nodes.some(({ role }) => role === 'steward') &&
      failing('The cluster has no steward', 'Changes and notifications wait until a node takes over.'),
    nats.isFull === true &&
      failing('NATS has no room left', 'Events are refused. Empty a queue, or give JetStream more storage.'),
    ...nodeFaults(cluster),
    ...hot.map(({ kind, name, partition, rate }) =>
      behind(
        `The ${kind} ${name} is hot`,
        `About ${formatCount(rate)} events a second go to partition ${partition}, and more nodes would not share them.`,
      ),
    ),
    free.length > 0 &&
      failing(`No node holds ${plural(free.length, 'partition')}`, 'Events wait in the stream until one takes over.'),
    unserved.length > 0 &&
      (unserved.some(({ holder }) => !holder) ? failing : behind)(
        `${plural(unserved.length, 'shard')} of ${shards.length} ${unserved.length > 1 ? 'are' : 'is'} changing hands`,
        'The queues, sessions and alarms that are kept there wait until a node has loaded them.',
      ),
    historyAtRisk > 0 &&
      nodes.filter(({ state }) => state === 'ready').length > 1 &&
      behind(
        'Some history is on one node only',
        `Up to ${plural(historyAtRisk, 'event')} will be copied to a second. Replace no node until then.`,
      ),
    ...(nats.stream?.copies ?? []).map(
      ({ server, state }) =>
        state === 'offline' && failing(`The NATS server ${server} is offline`, 'The stream has one copy fewer.'),
    ),
    late.length > 0 &&
      behind(
        `Detection is behind in ${plural(late.length, 'partition')}`,
        `Matches come up to ${formatSpan(worst)} late.`,
      ),
  ];
  return faults
    .filter((fault) => fault !== false)
    .sort((a, b) => Number(a.kind === 'behind') - Number(b.kind === 'behind'));
}
