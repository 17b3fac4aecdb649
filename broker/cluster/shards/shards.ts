import { rmSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { UnavailableError, messageOf, type Disposable } from '../../../sdk/internal.ts';
import type { Schema } from '../../kernel/store/format.ts';
import { startThread } from '../../kernel/store/thread.ts';
import { planPartitions } from '../detection/plan.ts';
import { HeldLease } from '../lease.ts';
import type { Member } from '../member.ts';
import { PATIENCE } from '../nats/nats.ts';
import { SHARDS, startOf, subjectOfShard, type ShardRecord } from '../records.ts';
import { sharedAbort } from '../until.ts';
import { ShardDisk } from './disk.ts';
import { folderOfShard } from './image.ts';
import { Shard, type Host } from './shard.ts';

const ASKED = 'shard';
/** A quiet shard says so often how far it has read, which bounds what a takeover replays, and lets the stream be trimmed. */
const LEASES_PER_NOTE = 2;
const RETRY_DELAY = 50;

interface Question {
  number: number;
  purpose: string;
  request: unknown;
  /** How far the asker has read. */
  position: number;
}

/** Null if the shard is not there, or has left meanwhile. */
type Reply<Answer> = { answer: Answer; position: number } | null;

interface Holding {
  readonly leaving: AbortController;
  lease?: HeldLease<ShardRecord> | undefined;
  /** While it serves. */
  shard?: Shard | undefined;
  /** Once it is to move. */
  finishing?: Promise<void> | undefined;
  done: Promise<void>;
}

/** The shards that this node holds: it claims, loads and gives them up, as the roster changes. */
export class Shards {
  private readonly member: Member;
  private readonly holdings = new Map<number, Holding>();
  /** One for all their databases. */
  private readonly thread = startThread();
  private readonly resources: Disposable[];
  private isClosing = false;

  /** @param answer For what is asked of a shard that this node holds. */
  constructor(
    private readonly host: Host,
    private readonly storage: { folder: string; schemas: readonly Schema[] },
    answer: (shard: Shard, purpose: string, request: unknown, signal: AbortSignal) => unknown,
  ) {
    const { member } = ({ member: this.member } = host.ways);
    for (const number of SHARDS) rmSync(folderOfShard(storage.folder, number), { recursive: true, force: true });
    const reply = async (
      { number, purpose, request, position }: Question,
      signal: AbortSignal,
    ): Promise<Reply<unknown>> => {
      await host.pipeline.read(position);
      const holding = this.holdings.get(number);
      const { shard, lease } = holding ?? {};
      if (!shard) return null;
      try {
        const result = await answer(shard, purpose, request, signal);
        await shard.kernel.store.saved();
        return { answer: result, position: lease!.position };
      } catch (error) {
        if (holding!.shard) throw error;
        return null;
      }
    };
    this.thread.on('error', (error) => member.fail(error));
    this.resources = [member.roster.changed.listen(() => this.review()), member.switchboard.answer(ASKED, reply)];
  }

  get serving(): Shard[] {
    return [...this.holdings.values()].flatMap(({ shard }) => shard ?? []);
  }

  /** Waits for a shard that is changing hands. */
  async ask<Answer>(number: number, purpose: string, request: unknown, signal?: AbortSignal): Promise<Answer> {
    const { member, host } = this;
    const question: Question = {
      number,
      purpose,
      request,
      position: Math.max(host.pipeline.settled, member.replica.position),
    };
    for (const giveUp = performance.now() + PATIENCE; performance.now() < giveUp; await sleep(RETRY_DELAY)) {
      const line = await member.lineTo(subjectOfShard(number));
      const reply = await member.switchboard.ask<Reply<Answer>>(line, ASKED, question, signal);
      if (!reply) continue;
      // So that the asker finds the events that this has caused.
      await host.pipeline.read(reply.position);
      return reply.answer;
    }
    throw new UnavailableError('The shard that keeps this is changing hands. Try again in a few seconds.');
  }

  /** Gives all up. Their copies stay, in case NATS loses its data. */
  async close(): Promise<void> {
    this.isClosing = true;
    this.resources[0]!.dispose();
    for (const { leaving } of this.holdings.values()) leaving.abort();
    await Promise.all(Array.from(this.holdings.values(), ({ done }) => done));
    this.resources[1]!.dispose();
    await this.thread.terminate();
  }

  private review(): void {
    const { roster, id } = this.member;
    const { shardHolders, candidates } = roster;
    const plan = candidates.length ? planPartitions(shardHolders, candidates) : undefined;
    for (const number of SHARDS) {
      const [holding, latest] = [this.holdings.get(number), roster.shard(number)];
      const { lease } = holding ?? {};
      if (lease && latest && latest.position > lease.position && latest.record.holder !== id) lease.isOver = true;
      if (lease?.isOver) holding!.leaving.abort();
      else if (holding && plan && plan[number] !== id)
        holding.finishing ??= Promise.resolve(holding.shard?.finish()).finally(() => holding.leaving.abort());
      if (holding || plan?.[number] !== id || !roster.isOpen(subjectOfShard(number))) continue;
      const made: Holding = { leaving: sharedAbort(), done: Promise.resolve() };
      this.holdings.set(number, made);
      made.done = this.hold(number, made)
        .catch((error: unknown) => void (this.isClosing || this.member.fail(error)))
        .then(() => void this.holdings.delete(number));
    }
  }

  /** From its loading until the shard has left. */
  private async hold(number: number, holding: Holding): Promise<void> {
    const { member, thread, storage } = this;
    const { signal } = holding.leaving;
    const last = member.roster.shard(number);
    const { delivered = startOf(member.charter), image, batches = [] } = last?.record ?? {};
    const record: ShardRecord = { holder: member.id, lease: member.lease, delivered, image, batches };
    const subject = subjectOfShard(number);
    const isFree = member.roster.free(subject, signal);
    const lease = new HeldLease(member.stream, subject, last?.position ?? 0, record, member.signal, isFree);
    const giveUp = (): void => holding.leaving.abort();
    lease.claimed.then((isOurs) => isOurs || giveUp(), giveUp);
    holding.lease = lease;
    const folder = folderOfShard(storage.folder, number);
    let [disk, shard] = [undefined as ShardDisk | undefined, undefined as Shard | undefined];
    try {
      disk = await ShardDisk.open(member, lease, { number, folder, schemas: storage.schemas, thread }, signal);
      await (shard = new Shard(this.host, number, disk)).load(signal);
      await lease.claimed;
      signal.throwIfAborted();
      shard.open();
      holding.shard = shard;
      await lease.write({ serves: true });
      await this.keep(shard, disk, signal);
    } catch (error) {
      if (!signal.aborted && !lease.isOver) throw error;
    } finally {
      const isCaughtUp = holding.shard !== undefined;
      holding.shard = undefined;
      const wasLeaving = signal.aborted;
      holding.leaving.abort();
      await shard?.close();
      const place = isCaughtUp && { delivered: shard!.place };
      await lease.write({ holder: null, serves: false, ...place }).catch(() => undefined);
      await disk?.close();
      if (!this.isClosing && wasLeaving) rmSync(folder, { recursive: true, force: true });
    }
  }

  private async keep({ kernel: { store } }: Shard, disk: ShardDisk, signal: AbortSignal): Promise<void> {
    const { member } = this;
    let reviewing: Promise<void> | undefined;
    for (let round = 1; !signal.aborted; round++) {
      await sleep(member.lease / 2, undefined, { signal }).catch(() => undefined);
      if (signal.aborted || store.failure) continue;
      if (round % (2 * LEASES_PER_NOTE) === 0) store.beforeCommit(() => undefined);
      reviewing ??= disk
        .review(signal)
        .catch(
          (error: unknown) =>
            void (signal.aborted || member.log.warn(`Saving an image of a shard failed: ${messageOf(error)}`)),
        )
        .then(() => (reviewing = undefined));
    }
    await reviewing;
  }
}
