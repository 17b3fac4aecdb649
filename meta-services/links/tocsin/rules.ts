import {
  RecurringFault,
  compileExpression,
  parseCondition,
  parseExpression,
  stringifyJson,
  toData,
  type BrokerAccess,
  type BrokerContext,
  type LinkPeer,
  type TocsinEvent,
} from '../../../sdk/internal.ts';
import { PlainConsumer } from './consumers.ts';
import { StreamSender } from './stream-sender.ts';
import type { FarBroker } from './far-broker.ts';
import { EVENTS } from './neighbour.ts';
import type { Network } from './network.ts';
import { compileRename } from './rename.ts';
import { consumerUrl, type Rule } from './settings.ts';

type Alter = (event: TocsinEvent) => TocsinEvent;

/** A rule at work. One that leads to a broker is shown with the link that it takes, while there is one. */
export interface Route {
  far?(): FarBroker | undefined;
  describe(): LinkPeer;
}

/** Gives the very same event where there is nothing to change. */
function compileAlteration({ rename, fields, format }: Rule, broker: BrokerAccess): Alter {
  const { tables } = broker;
  const topicOf = rename === undefined ? undefined : compileRename(rename, { tables });
  const values = fields.map(({ name, value }) => ({
    name,
    read: compileExpression(parseExpression(value), { tables }),
  }));
  const convert = format === undefined ? undefined : broker.converter(format);
  return (event) => {
    let result = event;
    if (values.length) {
      const data = Object.fromEntries(values.map(({ name, read }) => [name, toData(read(event))]));
      const body = Buffer.from(stringifyJson(data));
      result = result.with({ body, contentType: 'application/json', form: undefined, native: undefined });
    }
    if (topicOf) result = result.with({ topic: topicOf(event) });
    return convert?.(result) ?? result;
  };
}

export function openRoute(context: BrokerContext, network: Network, rule: Rule): Route {
  const { name, topic, when, to } = rule;
  const url = consumerUrl(to);
  const alter = compileAlteration(rule, context.broker);
  const counter = context.counter(
    'unroutable',
    'Events that a rule could not rename or convert, or its consumer refused',
  );
  const refusals = new RecurringFault(context.log, counter, `The rule ${name}`);
  const source = `rule:${name}`;
  // A plain consumer is someone here who wants events, so its rule draws them from other brokers too.
  const session = url ? context.broker.openSession({ source }) : network.silentSession(source, context);
  const follow = (take: (altered: TocsinEvent, event: TocsinEvent) => void, refuse = refusals.report): void => {
    const receive = (event: TocsinEvent): void => {
      try {
        take(alter(event), event);
      } catch (error) {
        refuse(error);
      }
    };
    session.subscribe({ topic, condition: when ? parseCondition(when) : undefined, durable: true, receive });
  };
  const carries = [`rule ${name}: ${topic}${when ? ` where ${when}` : ''}${rule.rename ? ` as ${rule.rename}` : ''}`];

  if (url) {
    const { line, forwarder } = new PlainConsumer(context, rule, url, refusals);
    follow(
      (altered) => forwarder.add(altered),
      (error) => forwarder.refuse(error),
    );
    // The rest of a URL may be a secret.
    const fixed = {
      name,
      kind: url.protocol.slice(0, -1),
      address: `${url.protocol}//${url.host}`,
      received: 0,
      carries,
    };
    return {
      describe: () => ({
        ...fixed,
        state: line.state,
        error: line.error,
        ...forwarder.counts,
      }),
    };
  }

  const far = (): FarBroker | undefined => {
    const named = [...network.brokers.values()].filter((each) => each.name === to);
    return named.find(({ path }) => path) ?? named[0];
  };
  const sender = new StreamSender(context, {
    ...{ kind: 'tocsin-rule', name, stream: `rule/${name}`, sender: network.name, receiver: to },
    isReachable: () => far()?.path !== undefined,
    send: (batch) => network.ask(far()?.known.profile.id ?? to, EVENTS, batch),
  });
  context.own(sender);
  context.own(network.changed.listen(() => sender.wake()));
  sender.wake();
  follow((altered, event) => {
    const [trail, target] = [network.receiver.trailOf(event), far()];
    const isAltered = altered !== event || trail?.altered === true;
    // It has been there, or its first broker sends it there anyway.
    if (target && (trail?.via?.includes(target.known.profile.id) || (!isAltered && target.wants(event)))) return;
    if (target && !trail?.via) network.countQueued(target, event);
    sender.add(altered, { ...trail, altered: isAltered });
  });
  const error = `No linked broker is called ${to}.`;
  const fixed = { name: to, kind: 'tocsin', address: '', state: 'down', error, received: 0, carries } as const;
  return {
    far,
    describe: () => ({ ...fixed, sent: sender.delivered, waiting: sender.queue.size, ...sender.dead.counts }),
  };
}
