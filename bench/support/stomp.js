import { Client } from '@stomp/stompjs';
import { WebSocket } from 'ws';

/** A connected STOMP client. `confirmed` sends a frame by way of `send`, and resolves at its receipt. */
export function connectStomp(port) {
  return new Promise((resolve, reject) => {
    let lastReceipt = 0;
    const confirmed = (send) =>
      new Promise((done) => {
        const receipt = String(++lastReceipt);
        client.watchForReceipt(receipt, done);
        send({ receipt });
      });
    const client = new Client({
      webSocketFactory: () => new WebSocket(`ws://127.0.0.1:${port}`, ['v12.stomp']),
      reconnectDelay: 0,
      heartbeatIncoming: 0,
      heartbeatOutgoing: 0,
      onConnect: () => resolve({ client, confirmed }),
      onWebSocketClose: () => reject(new Error('The STOMP connection closed.')),
    });
    client.activate();
  });
}
