import { TooLargeError } from '../../../../sdk/internal.ts';
import type { Client } from '../client.ts';
import { toEvent } from '../mapping.ts';
import type { MqttSession } from '../session/session.ts';
import { PUBACK, PUBREC, Reason, Refusal, protocolError, toRefusal } from '../wire/codes.ts';
import type { Cursor } from '../wire/cursor.ts';
import { readPublish, type Message } from '../wire/read.ts';

const noReply = (): void => undefined;

/** Section 3.3.4 */
function resolveAlias(client: Client, topic: string, alias: number): string {
  const most = client.hub.context.settings.maxTopicAliases;
  // [MQTT-3.3.2-8], [MQTT-3.3.2-9]
  if (!alias || alias > most)
    throw new Refusal(Reason.badTopicAlias, `The topic alias ${alias} is not from 1 to ${most}.`);
  if (topic) (client.topics ??= new Map()).set(alias, topic);
  const known = client.topics?.get(alias);
  if (!known) throw protocolError(`The topic alias ${alias} was never set on this connection.`);
  return known;
}

function refuse(client: Client, { qos }: Message, id: number, error: unknown): void {
  const refusal = toRefusal(error, Reason.badPayload);
  if (qos) client.inTurn(undefined, () => client.stepNow(qos === 1 ? PUBACK : PUBREC, id, refusal));
  else client.hub.counters.refusedPublishes.add();
}

/** The event is published at once and its id remembered, in one commit, so that a repeat is only answered: [MQTT-4.3.3-10]. */
function publishOnce(client: Client, session: MqttSession, message: Message, id: number): void {
  const { settings, broker, clock } = client.hub.context;
  const { received } = session;
  let saved: Promise<void> | undefined;
  if (received.has(id)) saved = broker.storage.saved();
  else {
    // [MQTT-3.3.4-7]. With QoS 1 there is nothing to remember, so a client that sends too many is only slowed.
    if (client.version === 5 && received.size >= settings.receiveMaximum) {
      throw new Refusal(
        Reason.receiveMaximumExceeded,
        `More than ${settings.receiveMaximum} publishes are unfinished.`,
      );
    }
    try {
      saved = session.broker.publish(toEvent(message, clock));
    } catch (error) {
      return refuse(client, message, id, error);
    }
    received.add(id);
    saved = session.store?.saved() ?? saved;
  }
  client.inTurn(saved, (error) => {
    // A refusal frees the id: [MQTT-4.3.3-9]. An older client is cut off, and will send the same one again.
    if (error && client.version === 5) received.delete(id);
    client.stepNow(PUBREC, id, error);
  });
}

/** For one past the maximum packet size, of which only the start was kept. */
export function onOversize(client: Client, firstByte: number, cursor: Cursor, rest: number): void {
  const { maxPacketBytes, context } = client.hub;
  const message = readPublish(cursor, client.version, firstByte & 0xf);
  const { topicAlias, contentType } = message.properties;
  const topic = topicAlias === undefined ? message.topic : resolveAlias(client, message.topic, topicAlias);
  // A rejected event keeps only its size and its start, so the rest may be blank.
  const body = Buffer.alloc(message.body.length + rest);
  body.set(message.body);
  const reason = `The publish on ${topic} has a payload of ${body.length} bytes. The limit is ${context.broker.limits.maxEventBytes} (maxEventBytes), and ${maxPacketBytes} for the whole packet.`;
  client.session!.broker.reject({ topic, body, contentType }, reason);
  if (message.qos) return refuse(client, message, message.id, new TooLargeError(reason));
  // With no acknowledgement, only a DISCONNECT can say it.
  throw new Refusal(Reason.tooLarge, reason);
}

export function onPublish(client: Client, session: MqttSession, cursor: Cursor, flags: number): void {
  const message = readPublish(cursor, client.version, flags);
  const { id, qos, properties } = message;
  if (properties.topicAlias !== undefined) message.topic = resolveAlias(client, message.topic, properties.topicAlias);
  // [MQTT-4.7.3-1]
  else if (!message.topic) throw protocolError('The PUBLISH has neither a topic nor a topic alias.');
  if (qos === 2) return publishOnce(client, session, message, id);
  let saved: Promise<void> | undefined;
  try {
    saved = session.broker.publish(toEvent(message, client.hub.context.clock));
  } catch (error) {
    return refuse(client, message, id, error);
  }
  // [MQTT-4.3.2-4]
  if (qos) client.step(PUBACK, id, saved);
  // Counted as owed, they slow a flood down, where it would soon fill the memory or be refused.
  else if (saved && session.broker.isBehind) client.inTurn(saved, noReply);
}
