import { hostname } from 'node:os';
import type { Kernel } from '../kernel/kernel.ts';
import type { Disposable, HotSpot, Lag, NodeFigures } from '../../sdk/internal.ts';
import { VERSION } from '../kernel/version.ts';
import type { Group } from './detection/group.ts';
import type { Part } from './history/spans.ts';
import type { Member } from './member.ts';
import type { NodePipeline } from './pipeline.ts';
import type { Place } from './records.ts';
import type { Shards } from './shards/shards.ts';
import type { Heat } from './shipping/heat.ts';
import { sum } from './sum.ts';

type Parts = Pick<Kernel, 'authenticator' | 'clients' | 'notify' | 'plugins' | 'services' | 'subscriptions' | 'store'>;

/** Rates are taken over this many beats. */
const SAMPLES = 5;
/** Many keys are counted less often, so that counting takes no more than this part of the time. */
const COUNTING_SHARE = 0.01;

type Point = Pick<Place, 'position' | 'time'>;

/** What a node says of itself. */
export interface Report {
  node: string;
  figures: NodeFigures;
  /** The last entry that it has seen. */
  newest: Point;
  delivered: Point;
  /** How many milliseconds it took to come, if it is another node's. */
  delay?: number;
  partitions: { number: number; place: Point; isWaiting: boolean; keys: number }[];
  hottest: HotSpot[];
  /** An older version does not say. */
  history?: Part;
}

export interface NodeParts {
  kernel: Parts;
  pipeline: NodePipeline;
  shards: Shards;
  heat: Heat;
  history: { part(): Part };
  groups(): Group[];
  /** What is wrong with this node's configuration file. */
  problem(): string | undefined;
}

export function lagOf(place: Point, newest: Point): Lag {
  const entries = Math.max(0, newest.position - place.position);
  return { entries, milliseconds: entries && place.time ? Math.max(0, newest.time - place.time) : 0 };
}

/** Measures this node. */
export class Reporter implements Disposable {
  private readonly samples: { time: number; cpu: number; published: number; matches: number }[] = [];
  private readonly sampling: Disposable;
  /** By group, since a new group's counts start with what others have counted. */
  private readonly counted = new WeakMap<Group, number>();
  private readonly keys = new WeakMap<Group, { counts: Map<number, number>; until: number }>();
  private matches = 0;

  constructor(
    private readonly member: Member,
    private readonly parts: NodeParts,
  ) {
    this.sampling = parts.pipeline.beat.listen(() => this.sample());
    this.sample();
  }

  report(): Report {
    const { id: node, tail, nats } = this.member;
    const { kernel, pipeline, heat, history } = this.parts;
    const [first, last] = [this.samples[0]!, this.samples.at(-1)!];
    const rateOf = (what: 'cpu' | 'published' | 'matches'): number =>
      Math.round(((last[what] - first[what]) * 1e5) / (last.time - first.time || 1)) / 100;
    const newest = { position: tail.position, time: tail.time };
    const figures: NodeFigures = {
      ...{ version: VERSION, host: hostname(), ports: kernel.services.ports, clients: kernel.clients.size },
      ...{ cpu: rateOf('cpu'), published: rateOf('published'), matches: rateOf('matches') },
      memory: process.memoryUsage.rss(),
      lag: lagOf(pipeline.place, newest),
      nats: nats.connection.getServer(),
      received: nats.connection.stats().inBytes,
      problem: this.parts.problem(),
    };
    const partitions = this.parts.groups().flatMap((group) => {
      const { place, isWaiting } = group;
      const keys = this.keysOf(group);
      return group.holdings.map(({ number }) => ({ number, place, isWaiting, keys: keys.get(number) ?? 0 }));
    });
    return {
      node,
      figures,
      newest,
      delivered: pipeline.place,
      partitions,
      hottest: heat.hottest,
      history: history.part(),
    };
  }

  dispose(): void {
    this.sampling.dispose();
  }

  private keysOf(group: Group): Map<number, number> {
    const [began, known] = [performance.now(), this.keys.get(group)];
    if (known && began < known.until) return known.counts;
    const counts = group.countKeys();
    this.keys.set(group, { counts, until: began + (performance.now() - began) / COUNTING_SHARE });
    return counts;
  }

  private sample(): void {
    for (const group of this.parts.groups()) {
      const count = sum([...group.engine.runs].map(({ counters }) => counters.matches));
      this.matches += Math.max(0, count - (this.counted.get(group) ?? count));
      this.counted.set(group, count);
    }
    const { user, system } = process.cpuUsage();
    const { matches, samples } = this;
    samples.push({
      time: performance.now(),
      cpu: (user + system) / 1e6,
      published: this.member.published,
      matches,
    });
    if (samples.length > SAMPLES + 1) samples.shift();
  }
}
