/** The whole cluster as one node sees it: the roster, with what each node says of itself. */
import {
  formatTime,
  messageOf,
  type ClusterNode,
  type ClusterStatus,
  type NatsInfo,
  type PartitionInfo,
} from '../../sdk/internal.ts';
import { countAtRisk } from './history/spans.ts';
import type { Member } from './member.ts';
import type { Nats } from './nats/nats.ts';
import { STREAM } from './nats/stream.ts';
import { STEWARD, subjectOf, subjectOfShard, type Beat } from './records.ts';
import { lagOf, type Report } from './reporter.ts';
import { hotAmong } from './shipping/heat.ts';
import { sum } from './sum.ts';

const LOST_SHOWN_FOR = 3_600_000;
/** In milliseconds. A report that came later is of a later moment, and would make the others seem to be behind. */
const PROMPT = 250;

export async function describeNats(nats: Nats): Promise<NatsInfo> {
  const { connection, failure, manager } = nats;
  const { version, server_name: own = '' } = connection.info ?? {};
  const known = { connected: !failure, version, servers: connection.getServers().map(({ listen }) => listen) };
  if (failure) return { ...known, error: failure.message };
  try {
    const { config, state, cluster } = await manager.streams.info(nats.streamName(STREAM));
    const leader = cluster ? cluster.leader : own;
    const others = (cluster?.replicas ?? []).map(
      ({ name, offline, current }) =>
        ({ server: name, state: offline ? 'offline' : current ? 'current' : 'behind' }) as const,
    );
    const copies = [...(leader ? [{ server: leader, state: 'current' } as const] : []), ...others];
    copies.sort((a, b) => a.server.localeCompare(b.server));
    return { ...known, stream: { name: config.name, leader, copies, entries: state.messages, bytes: state.bytes } };
  } catch (error) {
    return { ...known, error: `NATS does not answer for the stream: ${messageOf(error)}.` };
  }
}

function describeNodes({ roster, tail }: Member, reports: Report[], self: Beat): ClusterNode[] {
  const steward = roster.holderOf(STEWARD);
  const live = roster.has(self.node) ? roster.live : [...roster.live, self];
  const present = live.map(({ node: id, name, state, joined }): ClusterNode => {
    const figures = reports.find(({ node }) => node === id)?.figures;
    const role = id === steward ? 'steward' : 'node';
    return {
      id,
      name,
      role,
      state: state === 'gone' || (state === 'ready' && !figures) ? 'silent' : state,
      since: formatTime(joined),
      figures,
    };
  });
  const lost = roster.lost
    .filter(({ time, node }) => tail.time - time < LOST_SHOWN_FOR && node !== self.node)
    .map(({ node: id, name, time }): ClusterNode => ({
      id,
      name,
      role: 'node',
      state: 'lost',
      since: formatTime(time),
    }));
  return [...present, ...lost].sort((a, b) => a.name.localeCompare(b.name, 'en', { numeric: true }));
}

function describePartition({ roster, tail, lease }: Member, reports: Report[], number: number): PartitionInfo {
  const holder = roster.holderOf(subjectOf(number));
  const { snapshot } = roster.partition(number)?.record ?? {};
  const known = { number, holder, snapshotAge: snapshot?.time ? Math.max(0, tail.time - snapshot.time) : undefined };
  const report = reports.find(({ node }) => node === holder);
  if (!report) return { ...known, state: holder ? 'silent' : 'free' };
  const held = report.partitions.find((each) => each.number === number);
  // Its snapshot is being loaded, or saved for the next holder.
  if (!held) return { ...known, state: 'catching-up' };
  const lag = lagOf(held.place, report.newest);
  const state = held.isWaiting ? 'waiting' : lag.milliseconds > lease / 2 ? 'catching-up' : 'detecting';
  return { ...known, state, keys: held.keys, lag };
}

export function describeCluster(member: Member, reports: Report[], nats: NatsInfo): ClusterStatus {
  // A node that is slow to read the stream does not know how far behind it is, but the others do.
  const prompt = reports.filter(({ delay = 0 }) => delay < PROMPT).map(({ newest }) => newest);
  const compared = reports.map((report) => {
    const newest = prompt.reduce((a, b) => (b.position > a.position ? b : a), report.newest);
    return { ...report, newest, figures: { ...report.figures, lag: lagOf(report.delivered, newest) } };
  });
  return {
    name: member.nats.name,
    self: member.id,
    nodes: describeNodes(member, compared, member.presence),
    partitions: Array.from({ length: member.roster.partitions }, (_, number) =>
      describePartition(member, compared, number),
    ),
    shards: member.roster.shardHolders.map((holder, number) => {
      const state = member.roster.serverOf(subjectOfShard(number)) ? 'serving' : holder ? 'loading' : 'free';
      return { number, holder, state };
    }),
    hot: hotAmong(
      reports.flatMap(({ hottest }) => hottest),
      sum(reports.map(({ figures }) => figures.published)),
    ),
    historyAtRisk: countAtRisk(reports, member),
    nats: { ...nats, isFull: member.space.failure !== undefined },
  };
}
