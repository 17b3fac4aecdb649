import type { Client } from '../client.ts';
import {
  CONNECT,
  DISCONNECT,
  PINGREQ,
  PUBACK,
  PUBCOMP,
  PUBLISH,
  PUBREC,
  PUBREL,
  SUBSCRIBE,
  UNSUBSCRIBE,
  malformed,
  protocolError,
} from '../wire/codes.ts';
import type { Cursor } from '../wire/cursor.ts';
import { PINGRESP } from '../wire/replies.ts';
import { onConnect } from './connect.ts';
import { onDisconnect } from './disconnect.ts';
import { onPublish } from './publish.ts';
import { onAnswer, onRelease } from './steps.ts';
import { onSubscribe, onUnsubscribe } from './subscribe.ts';

function checkFlags({ version }: Client, type: number, flags: number): void {
  const fixed = type === PUBREL || type === SUBSCRIBE || type === UNSUBSCRIBE ? 2 : 0;
  // [MQTT-2.1.3-1]. MQTT 3.1 marks these three as duplicates when it repeats them.
  if ((fixed && version === 3 ? flags & 7 : flags) !== fixed)
    throw malformed(`The reserved flags of a packet of type ${type} are wrong.`);
}

export function handle(client: Client, firstByte: number, cursor: Cursor): void {
  const { session } = client;
  const type = firstByte >> 4;
  const flags = firstByte & 15;
  if (type !== PUBLISH) checkFlags(client, type, flags);
  if (!session) {
    // [MQTT-3.1.0-1]
    if (type !== CONNECT) throw protocolError('The first packet must be a CONNECT.');
    return onConnect(client, cursor);
  }
  switch (type) {
    case PUBLISH:
      return onPublish(client, session, cursor, flags);
    case PUBACK:
    case PUBREC:
    case PUBCOMP:
      return onAnswer(client, session, cursor, type);
    case PUBREL:
      return onRelease(client, session, cursor);
    case SUBSCRIBE:
      return onSubscribe(client, session, cursor);
    case UNSUBSCRIBE:
      return onUnsubscribe(client, session, cursor);
    case PINGREQ:
      cursor.finish();
      // [MQTT-3.12.4-1]
      return client.write(PINGRESP);
    case DISCONNECT:
      return onDisconnect(client, session, cursor);
    default:
      // A second CONNECT too: [MQTT-3.1.0-2]
      throw protocolError(`A connected client cannot send a packet of type ${type}.`);
  }
}
