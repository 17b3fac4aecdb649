import type { Client } from '../client.ts';
import type { MqttSession } from '../session/session.ts';
import { Reason, protocolError } from '../wire/codes.ts';
import type { Cursor } from '../wire/cursor.ts';
import { readOutcome } from '../wire/read.ts';

export function onDisconnect(client: Client, session: MqttSession, cursor: Cursor): void {
  const { reason, properties } = readOutcome(cursor, client.version, 'DISCONNECT');
  const { sessionExpiry } = properties;
  if (sessionExpiry !== undefined) {
    // Section 3.14.2.2.2
    if (sessionExpiry && !session.expiry)
      throw protocolError('A session that was to end with its connection cannot be prolonged.');
    session.expiry = Math.min(sessionExpiry, client.hub.context.settings.maxSessionExpiry);
  }
  // [MQTT-3.14.4-3]
  if (reason === Reason.success) session.will = undefined;
  client.close();
}
