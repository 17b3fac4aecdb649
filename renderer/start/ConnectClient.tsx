import { useState, type ReactNode } from 'react';
import { hrefOf } from '../navigation/route.ts';
import { usePoll } from '../connection/calls.ts';
import { useConnection } from '../connection/connection.ts';
import { useOrigin } from '../connection/origin.ts';
import { showTopic } from '../sources/choices.ts';
import { CopyButton } from '../ui/controls.tsx';
import { Tabs } from '../ui/Tabs.tsx';
import { curlCommand, mqttCommand, stompCommand } from './client-commands.ts';

const CLIENTS = { http: 'curl', mqtt: 'MQTT', stomp: 'STOMP' };
const SAMPLE = { topic: 'test/hello', body: '{"value": 21.5}', contentType: 'application/json' };

export function ConnectClient(): ReactNode {
  const { token } = useConnection();
  const [client, setClient] = useState<keyof typeof CLIENTS>('http');
  const { origin, host, ports, error } = useOrigin();
  const [arrived] = usePoll('topics.list', { topic: SAMPLE.topic }).data ?? [];
  const port = ports?.[client];

  function commandWith(secret: string): string {
    if (client === 'http') return curlCommand(origin, secret, SAMPLE);
    return (client === 'mqtt' ? mqttCommand : stompCommand)({ host, port: port!, token: secret }, SAMPLE);
  }

  return (
    <>
      <div className="row">
        <Tabs compact label="Client" tabs={CLIENTS} chosen={client} onChoose={setClient} />
        <span className="grow muted small">The copy has your token in it.</span>
        {port !== undefined && <CopyButton label={`Copy the ${CLIENTS[client]} command`} text={commandWith(token!)} />}
      </div>
      <pre className="code">
        {port !== undefined ? (
          commandWith('••••••••')
        ) : ports ? (
          <a href={hrefOf('services', `protocol.${client}`)}>Start protocol.{client} first.</a>
        ) : (
          (error ?? 'Loading…')
        )}
      </pre>
      <p className="row small" role="status">
        <span className="dot" data-tone={arrived ? 'good' : 'wait'} />
        {arrived ? (
          <button type="button" className="link" onClick={() => showTopic(SAMPLE.topic)}>
            It has arrived, from {arrived.sources.at(-1)}. See it
          </button>
        ) : (
          <span className="muted">Waiting for an event on {SAMPLE.topic}…</span>
        )}
      </p>
    </>
  );
}
