import DOMPurify from 'dompurify';
import { Send } from 'lucide-react';
import { useEffect, useRef, useState, type ReactNode } from 'react';
import type { ChannelInfo, Wordings } from '../../broker/features/alerting/api/index.ts';
import { plural, type Data } from '../../engine/language/index.ts';
import { usePoll } from '../connection/calls.ts';
import { DataView } from '../ui/DataView.tsx';
import { Button, Checkbox, SelectField, TextField } from '../ui/controls.tsx';
import { Callout, Pending } from '../ui/states.tsx';
import { useBusiness } from '../business/business.tsx';
import { sendTest } from './send-test.ts';

const DIGEST_OF = 12;

/** Another user may have written the template, so nothing in it may run, load or lead anywhere. */
const INERT = {
  USE_PROFILES: { html: true },
  FORBID_TAGS: ['img', 'style', 'form', 'input', 'button', 'select', 'textarea', 'dialog', 'audio', 'video'],
  FORBID_ATTR: ['href', 'src', 'srcset', 'background', 'popover'],
  RETURN_DOM_FRAGMENT: true as const,
};

function Html({ html }: { html: string }): ReactNode {
  const host = useRef<HTMLDivElement>(null);
  // In a shadow tree, which the console's own styles do not reach.
  useEffect(
    () =>
      (host.current!.shadowRoot ?? host.current!.attachShadow({ mode: 'open' })).replaceChildren(
        DOMPurify.sanitize(html, INERT) ?? '',
      ),
    [html],
  );
  return <div ref={host} className="card message-html" role="img" aria-label="As HTML" />;
}

interface Props {
  wordings: Wordings;
  channels: ChannelInfo[];
  /** The channel whose wording is being edited, which the preview follows. */
  edited: string | undefined;
}

export function TemplatePreview({ wordings, channels, edited }: Props): ReactNode {
  const subscriptions = usePoll('subscriptions.list', {}, Infinity).data?.map(({ id }) => id) ?? [];
  const [chosen, setChosen] = useState('email');
  const [subscription, setSubscription] = useState('');
  const [isDigest, setDigest] = useState(false);
  const [to, setTo] = useState('');
  const channel = edited ?? chosen;
  const trial = {
    ...useBusiness(),
    wordings,
    channel,
    subscription: subscription || undefined,
    count: isDigest ? DIGEST_OF : 1,
  };
  const { data: message, error } = usePoll('templates.preview', trial, Infinity);
  const { problem, warnings = [] } = message ?? {};
  return (
    <section className="pane template-preview" aria-label="Preview">
      <div className="bar">
        <h2 className="grow">Preview</h2>
        <Checkbox label={`As a digest of ${DIGEST_OF}`} on={isDigest} onChange={setDigest} />
      </div>
      <div className="scroll padded stack">
        <div className="form-grid">
          <SelectField
            label="Channel"
            options={channels.map(({ name }) => name)}
            value={channel}
            disabled={edited !== undefined}
            onChoose={setChosen}
          />
          <SelectField
            label="Filled with"
            options={{
              '': 'A made-up match',
              ...Object.fromEntries(subscriptions.map((id) => [id, `The newest of ${id}`])),
            }}
            value={subscription}
            onChoose={setSubscription}
          />
        </div>
        {problem && <Callout>{problem.message} Until that is mended, it goes out in plain words:</Callout>}
        {warnings.map((warning) => (
          <Callout key={warning} tone="wait">
            {warning}
          </Callout>
        ))}
        {message ? (
          <>
            <div className="card padded stack tight message">
              <strong>{message.title}</strong>
              <p>{message.text}</p>
              <span className="muted small">{plural([...message.text].length, 'character')}</span>
            </div>
            {message.html && <Html html={message.html} />}
          </>
        ) : (
          <Pending what="the preview" error={error} />
        )}
        <form
          className="row test-send"
          onSubmit={(event) => (event.preventDefault(), sendTest({ ...trial, to: to.trim() || undefined }))}
        >
          <div className="grow">
            <TextField label="Send a test to" placeholder={`An address for ${channel}`} value={to} onText={setTo} />
          </div>
          <Button type="submit" icon={Send}>
            Send
          </Button>
        </form>
        <details>
          <summary>What a template can read</summary>
          {message && <DataView data={message.variables as Data} />}
        </details>
      </div>
    </section>
  );
}
