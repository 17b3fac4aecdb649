import mqtt from 'mqtt';
import { onTestFinished } from 'vitest';

/** A real MQTT.js client that keeps the bodies that it gets, from the very first. */
export async function connectMqtt({ ports }, options = {}) {
  const client = mqtt.connect(`mqtt://127.0.0.1:${ports.mqtt}`, { reconnectPeriod: 0, ...options });
  const got: string[] = [];
  client.on('message', (_topic, body) => got.push(String(body)));
  onTestFinished(() => client.endAsync(true));
  const connack = await new Promise((resolve, reject) => {
    client.once('connect', resolve).on('error', reject);
    if (!client.options.reconnectPeriod) client.once('close', () => reject(new Error('Closed before a CONNACK.')));
  });
  return Object.assign(client, { got, connack });
}
