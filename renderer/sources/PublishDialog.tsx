import { useState, type ReactNode } from 'react';
import { messageOf } from '../../broker/api/index.ts';
import { change, usePoll } from '../connection/calls.ts';
import { useConnection } from '../connection/connection.ts';
import { desktop } from '../connection/transports.ts';
import { CopyButton, Field } from '../ui/controls.tsx';
import { TextView } from '../ui/DataView.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { Callout } from '../ui/states.tsx';
import { toast } from '../ui/toast.ts';
import { curlCommand, type Publication } from './curl.ts';

function Curl({ publication }: { publication: Publication }): ReactNode {
  const token = useConnection((connection) => connection.token)!;
  const { data: broker } = usePoll('broker.info', {}, Infinity);
  if (!broker) return null;
  if (!broker.ports.http) return <p className="muted">Start protocol.http to publish with curl.</p>;
  const origin = desktop ? `http://127.0.0.1:${broker.ports.http}` : location.origin;
  return (
    <div>
      <div className="row">
        <h3>From a terminal</h3>
        <span className="grow muted small">The copy has your token in it.</span>
        <CopyButton label="Copy the curl command" text={curlCommand(origin, token, publication)} />
      </div>
      <TextView text={curlCommand(origin, '••••••••', publication)} />
    </div>
  );
}

interface Props {
  publication: Publication;
  onChange: (publication: Publication) => void;
  onClose: () => void;
}

export function PublishDialog({ publication, onChange, onClose }: Props): ReactNode {
  const [refusal, setRefusal] = useState<string>();
  const bind = (name: keyof Publication): object => ({
    className: 'mono',
    spellCheck: false,
    value: publication[name],
    onChange: ({ target }: { target: { value: string } }) => onChange({ ...publication, [name]: target.value }),
  });
  function publish(): void {
    change('events.publish', publication).then(
      () => {
        toast({ kind: 'done', title: `Published on ${publication.topic}` });
        onClose();
      },
      (error: unknown) => setRefusal(messageOf(error)),
    );
  }
  return (
    <Dialog title="Publish an event" action="Publish" onSubmit={publish} onCancel={onClose}>
      <div className="publish-head">
        <Field label="Topic">{(control) => <input {...control} {...bind('topic')} required />}</Field>
        <Field label="Content type">{(control) => <input {...control} {...bind('contentType')} required />}</Field>
      </div>
      <Field label="Body">{(control) => <textarea {...control} {...bind('body')} rows={5} />}</Field>
      {refusal && <Callout>{refusal}</Callout>}
      <Curl publication={publication} />
    </Dialog>
  );
}
