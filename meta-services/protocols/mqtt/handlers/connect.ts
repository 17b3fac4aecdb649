import { randomUUID } from 'node:crypto';
import type { Principal } from '../../../../sdk/internal.ts';
import type { Client } from '../client.ts';
import { NEVER } from '../settings.ts';
import { Reason, Refusal, protocolError } from '../wire/codes.ts';
import type { Cursor } from '../wire/cursor.ts';
import { readConnect, readProtocol, type Connect } from '../wire/read.ts';
import { connack } from '../wire/replies.ts';

const MAX_CLIENT_ID_LENGTH = 512;

function check({ version }: Client, { clientId, cleanStart, properties }: Connect): void {
  if (properties.authenticationMethod !== undefined) {
    // [MQTT-4.12.0-1]
    throw new Refusal(
      Reason.badAuthenticationMethod,
      'There is no enhanced authentication. Give a name and a password.',
    );
  }
  // Section 3.1.2.11.10
  if (properties.authenticationData !== undefined) throw protocolError('There is authentication data, but no method.');
  // 3.1.1 [MQTT-3.1.3-8]
  if (!clientId && !cleanStart && version < 5)
    throw new Refusal(Reason.badClientId, 'A persistent session needs a client id.');
  if (clientId.length > MAX_CLIENT_ID_LENGTH) {
    throw new Refusal(Reason.badClientId, `The client id is longer than ${MAX_CLIENT_ID_LENGTH} characters.`);
  }
}

function accept(client: Client, connect: Connect, principal: Principal): void {
  const { hub, version } = client;
  const { settings } = hub.context;
  const { cleanStart, will, properties } = connect;
  // [MQTT-3.1.3-6]
  const clientId = connect.clientId || `auto-${randomUUID()}`;
  // 3.1.1 [MQTT-3.1.2-4], [MQTT-3.1.2-6]
  const askedExpiry = version === 5 ? (properties.sessionExpiry ?? 0) : cleanStart ? 0 : NEVER;
  const expiry = Math.min(askedExpiry, settings.maxSessionExpiry);
  // Before MQTT 5 a client cannot be told another, so its own stands.
  const most = version === 5 ? settings.maxKeepAlive : undefined;
  const keepAlive = most ? Math.min(connect.keepAlive || most, most) : connect.keepAlive;

  const { session, present } = client.server.sessions.claim({ clientId, principal, cleanStart, expiry, will });
  client.write(
    connack(client, present, {
      receiveMaximum: settings.receiveMaximum,
      maximumPacketSize: hub.maxPacketBytes,
      topicAliasMaximum: settings.maxTopicAliases,
      // [MQTT-3.2.2-16], [MQTT-3.2.2-21]
      ...(!connect.clientId && { assignedClientIdentifier: clientId }),
      ...(keepAlive !== connect.keepAlive && { serverKeepAlive: keepAlive }),
      ...(expiry !== askedExpiry && { sessionExpiryInterval: expiry }),
    }),
  );
  client.keepAlive(keepAlive);
  // Only now, since CONNACK must come first: [MQTT-3.2.0-1].
  client.session = session;
  session.join(client, expiry, will);
}

export function onConnect(client: Client, cursor: Cursor): void {
  const { settings, broker } = client.hub.context;
  ({ version: client.version, isBridge: client.isBridge } = readProtocol(cursor));
  const connect = readConnect(cursor, client.version);
  const { properties, username, password } = connect;
  client.maxPacketBytes = properties.maximumPacketSize ?? client.maxPacketBytes;
  client.wantsReasons = properties.requestProblemInformation !== 0;
  client.quota = Math.min(properties.receiveMaximum ?? Infinity, settings.maxInflight);
  client.maxAliases = Math.min(properties.topicAliasMaximum ?? 0, settings.maxTopicAliases);
  check(client, connect);
  const { address, certifiedName } = client.connection.transport;
  const login = broker.authenticate({ login: { username, password }, certifiedName }, address);
  client.admit(login, (principal) => accept(client, connect, principal));
}
