import type { Client } from '../client.ts';
import type { MqttSession } from '../session/session.ts';
import { SHARE_PREFIX } from '../session/shares.ts';
import type { Subscriber } from '../session/subscriber.ts';
import { Reason, protocolError, toRefusal, type Refusal } from '../wire/codes.ts';
import type { Cursor } from '../wire/cursor.ts';
import { readSubscribe, readUnsubscribe } from '../wire/read.ts';
import { filterResults } from '../wire/replies.ts';

export function onSubscribe(client: Client, session: MqttSession, cursor: Cursor): void {
  const { id, properties, filters } = readSubscribe(cursor, client.version);
  // [MQTT-3.8.3-4]
  if (filters.some(({ filter, noLocal }) => noLocal && filter.startsWith(SHARE_PREFIX))) {
    throw protocolError('A shared subscription cannot have the no-local option.');
  }
  const { subscribers } = session;
  const user = new Map(properties.user?.toReversed());
  const extras = { id: properties.subscriptionId, selector: user.get('selector'), format: user.get('format') };
  const wantsLastValues = (user.get('last-value') ?? 'false') !== 'false';
  // A bridge would otherwise get back what it sent, and lose the retain flag.
  const forced = client.isBridge && { noLocal: true, retainAsPublished: true };
  const added: { subscriber: Subscriber; isNew: boolean; catchesUp: boolean }[] = [];

  const results = filters.map(({ retainHandling, ...options }): number | Refusal => {
    try {
      const isNew = !subscribers.has(options.filter);
      const subscriber = subscribers.add({ ...options, ...extras, ...forced });
      // [MQTT-3.3.1-9] to [MQTT-3.3.1-11]
      added.push({ subscriber, isNew, catchesUp: retainHandling === 0 || (retainHandling === 1 && isNew) });
      return options.qos;
    } catch (error) {
      return toRefusal(error, Reason.implementationSpecific);
    }
  });
  // [MQTT-3.8.4-1], [MQTT-3.8.4-6]
  client.inTurn(session.store?.saved(), (error) => {
    if (error) for (const { subscriber, isNew } of added) if (isNew) subscribers.delete(subscriber.options.filter);
    client.write(filterResults(client, 'suback', id, error ? results.map(() => toRefusal(error)) : results));
    // A shared subscription may have events waiting for its new member.
    session.sendQueue.wake();
  });
  // Now, though the SUBACK may wait (section 3.8.4 allows it), so that no newer event can come before them.
  for (const { subscriber, catchesUp } of added) if (catchesUp) subscriber.catchUp(wantsLastValues);
}

export function onUnsubscribe(client: Client, session: MqttSession, cursor: Cursor): void {
  const { id, filters } = readUnsubscribe(cursor, client.version);
  // [MQTT-3.10.4-1]
  const results = filters.map((filter) =>
    session.subscribers.delete(filter) ? Reason.success : Reason.noSuchSubscription,
  );
  // [MQTT-3.10.4-4], [MQTT-3.10.4-5]
  client.inTurn(session.store?.saved(), (error) => {
    if (error) client.close(toRefusal(error));
    else client.write(filterResults(client, 'unsuback', id, results));
  });
}
