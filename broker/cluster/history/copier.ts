import { UnavailableError, messageOf, plural, type Disposable, type EventRecord } from '../../../sdk/internal.ts';
import type { EventRange, Gap } from '../../kernel/blocks/protocol.ts';
import type { Member } from '../member.ts';
import { PATIENCE } from '../nats/nats.ts';
import type { Place } from '../records.ts';
import { until } from '../until.ts';
import { stretchesOf, type Part, type Span } from './spans.ts';

/** In leases. A node that is away for less may only be restarting, and will bring its part back. */
const ABSENCE = 40;
/** In milliseconds. It leaves a node that stops the time to hand over its partitions too. */
const FAREWELL = 3000;
const BEATS_APART = 2;
/** In events: what is read of a node at a time, and after how many the nodes note how far the copying has come. */
const [SLICE, STAGE] = [1000, 1_000_000];

/** What each node does with its own part of the history, for whichever asks. */
export interface Keeper {
  'history part'(): Part;
  /** Once it has read the stream up to the position. */
  'history page'(range: EventRange, maxCount: number, position: number): Promise<RecordPage>;
  'history lacks'(after: number): Promise<Gap[]>;
  /** These two resolve once it is on the disk. */
  'history fill'(records: EventRecord[]): Promise<void>;
  'history copied'(span: Span, gaps: Gap[]): Promise<void>;
}

export interface RecordPage {
  records: EventRecord[];
  next?: number | undefined;
}

type Ask = <Name extends keyof Keeper>(
  node: string,
  name: Name,
  ...request: Parameters<Keeper[Name]>
) => Promise<Awaited<ReturnType<Keeper[Name]>>>;

/** Gives each event that only one node has to a second. Two nodes may do so at once, since none stores an event twice. */
export class Copier implements Disposable {
  private readonly ending = new AbortController();
  private readonly listening: Disposable;
  private known = { among: '', since: 0 };
  private isBusy = false;
  /** Until there is something to copy, a node that does not answer is not worth a warning. */
  private hasBegun = false;
  private told: string | undefined;

  constructor(
    private readonly member: Member,
    private readonly own: Keeper,
    private readonly place: () => Place,
  ) {
    this.listening = member.roster.changed.listen(() => {
      const among = this.nodes.join();
      if (among !== this.known.among) this.known = { among, since: performance.now() };
    });
  }

  beat(count: number): void {
    const { id, lease, log } = this.member;
    if (this.isBusy || count % BEATS_APART || this.nodes[0] !== id) return;
    this.isBusy = true;
    const failed = (error: unknown): void => {
      if (!this.hasBegun || this.ending.signal.aborted || this.told === messageOf(error)) return;
      log.warn(`History could not be copied to a second node, which is tried again. ${(this.told = messageOf(error))}`);
    };
    void this.copy(performance.now() - this.known.since > ABSENCE * lease, this.ending.signal)
      .catch(failed)
      .finally(() => (this.isBusy = false));
  }

  /** For a node that is about to leave. It may never come back, and must not take the last copy of anything with it. */
  async handOver(): Promise<void> {
    const { roster, nats, log } = this.member;
    const signal = AbortSignal.any([this.member.signal, AbortSignal.timeout(FAREWELL)]);
    this.ending.abort();
    while (!signal.aborted && !nats.failure) {
      try {
        return await this.copy(true, signal);
      } catch {
        // The node that did not answer may be about to leave the roster.
        let changes = 0;
        await until(roster.changed, () => changes++ > 0, signal);
      }
    }
    if (this.nodes.length > 1) log.warn('This node may have the only copy of some history. Keep its data folder.');
  }

  dispose(): void {
    this.ending.abort();
    this.listening.dispose();
  }

  private get nodes(): string[] {
    return this.member.roster.live.flatMap(({ node, state }) => (state === 'ready' ? node : []));
  }

  /** @param waitsForNone Otherwise it leaves the stretches of nodes that have not been replaced. */
  private async copy(waitsForNone: boolean, signal: AbortSignal): Promise<void> {
    const { nodes, member, own } = this;
    if (nodes.length < 2) return;
    const ask: Ask = async (node, name, ...request) => {
      signal.throwIfAborted();
      if (this.nodes.join() !== nodes.join()) throw new UnavailableError('A node has joined or left.');
      if (node === member.id) return (own[name] as (...request: unknown[]) => never)(...request);
      return member.switchboard.ask<never>(
        node,
        name,
        request,
        AbortSignal.any([signal, AbortSignal.timeout(PATIENCE)]),
      );
    };
    const { sequence, position } = this.place();
    const parts = await Promise.all(nodes.map((node) => ask(node, 'history part')));
    let copied = 0;
    for (const { isAtRisk, ...stretch } of stretchesOf(parts, member.charter.firstSequence + 1)) {
      if (!isAtRisk || (!waitsForNone && nodes.length < stretch.nodes)) continue;
      this.hasBegun = true;
      const end = Math.min(stretch.last, sequence);
      for (let { first } = stretch; first <= end; first += STAGE) {
        const span = { ...stretch, first, last: Math.min(end, first + STAGE - 1), nodes: nodes.length };
        copied += await copySpan(ask, nodes, span, position);
        // What a node has trimmed must still be known to be missing when that node has gone.
        const gaps = (await Promise.all(nodes.map((node) => ask(node, 'history lacks', span.first - 1)))).flat();
        await Promise.all(nodes.map((node) => ask(node, 'history copied', { ...span, among: nodes.join() }, gaps)));
      }
    }
    if (copied) member.log.info(`Copied ${plural(copied, 'event')} of history to a second node.`);
    [this.hasBegun, this.told] = [false, undefined];
  }
}

/** Gives how many events it copied. */
async function copySpan(ask: Ask, nodes: string[], { first, last }: Span, position: number): Promise<number> {
  let copied = 0;
  for (let after = first - 1; after < last;) {
    const range = { after, before: last + 1 };
    const pages = await Promise.all(nodes.map((node) => ask(node, 'history page', range, SLICE, position)));
    // Beyond the nearest of their ends, one of them has not been read.
    after = Math.min(...pages.map(({ next = last }) => next));
    const shares = pages.map(({ records }, at) => {
      const has = records.filter(({ sequence }) => sequence <= after);
      return { node: nodes[at]!, has, gets: [] as EventRecord[] };
    });
    const copies = new Map<number, number>();
    for (const { has } of shares) for (const { sequence } of has) copies.set(sequence, (copies.get(sequence) ?? 0) + 1);
    const loadOf = ({ has, gets }: (typeof shares)[number]): number => has.length + gets.length;
    for (const share of shares) {
      const others = shares.filter((each) => each !== share);
      for (const record of share.has.filter(({ sequence }) => copies.get(sequence) === 1)) {
        others.reduce((a, b) => (loadOf(b) < loadOf(a) ? b : a)).gets.push(record);
        copied++;
      }
    }
    await Promise.all(shares.flatMap(({ node, gets }) => (gets.length ? ask(node, 'history fill', gets) : [])));
  }
  return copied;
}
