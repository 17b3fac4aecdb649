import {
  elapsed,
  isRecord,
  mediaTypeOf,
  messageOf,
  stringifyJson,
  type Counter,
  type EventInit,
  type Output,
  type Payload,
} from '../../../sdk/internal.ts';
import { digestOf } from '../../../sdk/node/internal.ts';
import { cloudEventFrom } from '../../kernel/interact/cloud-events.ts';
import { allSaved } from '../../kernel/interact/retries.ts';
import type { Kernel } from '../../kernel/kernel.ts';
import type { Hook } from './hooks.ts';
import { SENDERS, type Delivery } from './senders.ts';

type Parts = Pick<Kernel, 'adapters' | 'clock' | 'counters' | 'openSession' | 'rejections' | 'retries'>;

const NOTHING = new Uint8Array();
/** Anyone can send a wrong secret, and must not push all else out of the rejected events with it. */
const LISTED_EVERY = 10_000;
/** Credentials, and what tells only of the way that the request took. */
const UNREADABLE =
  /authorization|cookie|signature|token|secret|password|api-?key|^(?:host|connection|keep-alive|expect|accept|content-(?!type)|transfer-|ce-)/;
/** A subject's last state matters for some seconds only. */
const MAX_SUBJECTS = 10_000;

const keyOf = (name: unknown): string => digestOf(stringifyJson(name));

function payloadOf({ topic, kind }: Hook, { headers, body }: Delivery): Payload {
  const contentType = headers['content-type'];
  if (mediaTypeOf(contentType) === 'application/x-www-form-urlencoded') {
    const text = body.toString();
    // GitHub's default is a form with the JSON in one field, and `curl -d` calls every body a form.
    const json = /^\s*[{[]/.test(text) ? text : kind === 'github' && new URLSearchParams(text).get('payload');
    if (json) return { topic, body: Buffer.from(json), contentType: 'application/json' };
  }
  const attributes = Object.entries(headers).filter(([name]) => name.startsWith('ce-'));
  return { topic, body, contentType, headers: Object.fromEntries(attributes) as Payload['headers'] };
}

/** Some formats let an event name its topic, or ask to be retained. A hook's secret gives the right to neither. */
function eventOf(unpacked: EventInit, { topic, secret }: Hook, delivery: Delivery): EventInit {
  const { body, contentType, data, form, id, time } = unpacked;
  // Conditions read a header before a field of the same name, so such a header is left out.
  const readable = Object.entries(delivery.headers).filter(
    ([name, value]) =>
      !UNREADABLE.test(name) && !value!.includes(secret) && !(isRecord(data) && Object.hasOwn(data, name)),
  );
  const headers = { ...(Object.fromEntries(readable) as Record<string, string>), ...unpacked.headers };
  return { topic, body, contentType, data, form, id, time, headers, untypedHeaders: true };
}

/** Publishes what is delivered. In a cluster that is the steward's work, so a redelivery counts once whichever node gets it. */
export class Receiver {
  private readonly refused: Counter;
  private readonly repeats: Counter;
  private readonly listed = new WeakMap<Hook, number>();
  private readonly states = new Map<string, string>();

  constructor(private readonly kernel: Parts) {
    this.refused = kernel.counters.counter('hook_refusals', 'Deliveries to hooks that were refused');
    this.repeats = kernel.counters.counter(
      'hook_repeats',
      'Events that were delivered to a hook again, and counted once',
    );
  }

  async take(name: string, hook: Hook, delivery: Delivery): Promise<Output<'hooks.deliver'>> {
    const source = `hook:${name}`;
    try {
      this.verify(source, hook, delivery);
      return await this.publish(source, hook, delivery);
    } catch (error) {
      this.refused.add();
      throw error;
    }
  }

  private verify(source: string, hook: Hook, delivery: Delivery): void {
    const { clock, rejections } = this.kernel;
    try {
      SENDERS[hook.kind].verify(delivery, hook.secret, clock.now());
    } catch (error) {
      if (elapsed(clock) - (this.listed.get(hook) ?? -Infinity) >= LISTED_EVERY) {
        this.listed.set(hook, elapsed(clock));
        rejections.add({ topic: hook.topic, body: NOTHING }, source, messageOf(error));
      }
      throw error;
    }
  }

  private async publish(source: string, hook: Hook, delivery: Delivery): Promise<Output<'hooks.deliver'>> {
    const { adapters, clock, retries, openSession } = this.kernel;
    const session = openSession({ source });
    const payload = payloadOf(hook, delivery);
    let unpacked: EventInit[];
    try {
      unpacked = adapters.unpack(payload);
    } catch (error) {
      session.reject(payload, messageOf(error));
      throw error;
    }
    const events = unpacked.map((each) => eventOf(each, hook, delivery));
    for (const event of events) session.vet(event);
    const [sender, data] = [SENDERS[hook.kind], events[0]?.data];
    const deliveryIds = sender.idsOf(delivery, data, clock.now()).filter(Boolean);
    const isNews =
      sender.subjectOf && this.hasChanged(keyOf([source, sender.subjectOf(data)]), keyOf(delivery.body.toString()));
    // No account's name has a space.
    const account = ` ${source}`;
    const waits: (Promise<void> | undefined)[] = [];
    let repeated = 0;
    for (const [index, event] of events.entries()) {
      const [cloudEvent] = cloudEventFrom(payload, unpacked[index]!)?.names ?? [];
      const keys = (cloudEvent ? [cloudEvent] : deliveryIds.map((id) => [id, index])).map(keyOf);
      const known = isNews ? undefined : keys.map((key) => retries.keys.find(account, key)).find(Boolean);
      const saved = known ? known.saved?.() : session.publish({ ...event, source: cloudEvent?.[0] ?? source });
      waits.push(known || !keys[0] ? saved : retries.keys.add(account, keys[0], saved));
      if (known) repeated++;
    }
    this.repeats.add(repeated);
    await allSaved(waits);
    return { published: events.length - repeated, repeated };
  }

  private hasChanged(subject: string, state: string): boolean {
    const { states } = this;
    const before = states.get(subject) ?? state;
    states.delete(subject);
    if (states.set(subject, state).size > MAX_SUBJECTS) states.delete(states.keys().next().value!);
    return before !== state;
  }
}
