import type { ReactNode } from 'react';
import { useOrigin } from '../connection/origin.ts';
import { Card } from '../ui/Listing.tsx';
import { quoted } from '../ui/shell.ts';
import { InputPage, Snippet } from './parts.tsx';
import { ServiceForm, useService } from './ServiceForm.tsx';

const id = 'protocol.syslog';

export function Syslog(): ReactNode {
  const service = useService(id);
  const { host } = useOrigin();
  const port = service?.state === 'running' ? service.ports?.syslog : undefined;
  return (
    <InputPage topics={['syslog/#']} source="syslog:" idle={port ? undefined : 'Start listening first.'}>
      <ServiceForm
        {...{ id, service, title: 'Listen for syslog', action: 'Start listening' }}
        text="On one port, over UDP and TCP. To hear other computers, create the account anonymous, which may only publish on syslog/#, and listen on 0.0.0.0."
        labels={{ port: 'Port', host: 'Address' }}
      />
      {port && (
        <Card title="Send to it">
          <div className="stack padded">
            <Snippet title="From a terminal" text={`logger -n ${quoted(host)} -P ${port} -t test 'Hello, Tocsin'`} />
            <Snippet
              title="From rsyslog"
              text={`# /etc/rsyslog.d/tocsin.conf\naction(type="omfwd" target="${host}" port="${port}" protocol="tcp"\n  queue.type="LinkedList" action.resumeRetryCount="-1")`}
            />
          </div>
        </Card>
      )}
    </InputPage>
  );
}
