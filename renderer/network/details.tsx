import { Trash2 } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ProxyInfo } from '../../broker/features/proxies/api.ts';
import type { ProxyChoices } from '../../sdk/api/index.ts';
import { hrefOf } from '../navigation/route.ts';
import { change } from '../connection/calls.ts';
import { useRole } from '../connection/connection.ts';
import { Button, Facts, Section, SelectField } from '../ui/controls.tsx';
import { formatCount, formatDateTime } from '../ui/format.ts';
import { Callout } from '../ui/states.tsx';
import { showFailure } from '../ui/toast.ts';
import { BRIDGE, LINK, removeFarEnd } from './far-ends.ts';
import { shareSpared, type LinkInfo } from './places.ts';

const sparedText = (counts: { sent: number; spared?: number }): string | undefined =>
  counts.spared
    ? `${formatCount(counts.spared)}, or ${shareSpared({ sent: counts.sent, spared: counts.spared })}`
    : undefined;

const lossOf = (dropped = 0): ReactNode => (dropped ? <span className="loss">{formatCount(dropped)}</span> : undefined);

function Lines({ title, lines }: { title: string; lines: string[] }): ReactNode {
  if (!lines.length) return null;
  return (
    <Section title={title}>
      <pre className="code">{lines.join('\n')}</pre>
    </Section>
  );
}

function Assembly({ proxy: { id, imposed, available } }: { proxy: ProxyInfo }): ReactNode {
  const impose = (changes: ProxyChoices): void =>
    void change('proxies.assemble', { id, ...imposed, ...changes }).catch(showFailure('Cannot change the proxy'));
  const none = { '': 'As the client asks' };
  return (
    <Section title="Change it while it runs">
      {(['filter', 'detector'] as const).map((kind) => (
        <SelectField
          key={kind}
          label={kind === 'filter' ? 'Filter' : 'Detector'}
          options={{
            ...none,
            ...Object.fromEntries(available.filter((each) => each.startsWith(`${kind}.`)).map((each) => [each, each])),
          }}
          value={imposed[kind]?.replace(/^(?!.*\.)/, `${kind}.`) ?? ''}
          onChoose={(chosen) => impose({ [kind]: chosen || undefined })}
        />
      ))}
      {(['filtering', 'detecting'] as const).map((name) => (
        <SelectField
          key={name}
          label={name === 'filtering' ? 'Hold back what nobody wants' : 'Detect at the publisher'}
          options={{ ...none, true: 'Yes', false: 'No' }}
          value={String(imposed[name] ?? '')}
          onChoose={(chosen) => impose({ [name]: chosen ? chosen === 'true' : undefined })}
        />
      ))}
    </Section>
  );
}

export function ProxyDetail({ proxy }: { proxy: ProxyInfo }): ReactNode {
  const { user, address, since, error, seen, sent, matches, waiting, dropped, services, subscriptions, acceptsCode } =
    proxy;
  const isAdmin = useRole('admin');
  return (
    <>
      {error && <Callout tone="wait">{error}</Callout>}
      <Facts
        facts={[
          ['Client', `${user}, from ${address}`],
          ['Since', formatDateTime(since)],
          ['Published', formatCount(seen)],
          ['Sent', formatCount(sent)],
          ['Saved', sparedText({ sent: sent + matches, spared: proxy.spared })],
          ['Matches sent', matches ? formatCount(matches) : undefined],
          ['Waiting', formatCount(waiting)],
          ['Dropped', lossOf(dropped)],
          ['Takes code', acceptsCode ? 'yes' : 'no'],
        ]}
      />
      <Lines title="Runs on its side" lines={[...subscriptions.map(({ id, at }) => `${id}, as ${at}`), ...services]} />
      {isAdmin && <Assembly proxy={proxy} />}
    </>
  );
}

export function LinkDetail({ link }: { link: LinkInfo }): ReactNode {
  const { service, address, state, error, sent, received, waiting, dropped, lastDrop, carries, beyond } = link;
  const isAdmin = useRole('admin');
  return (
    <>
      {error && <Callout>{error}</Callout>}
      <Facts
        facts={[
          ['State', state],
          ['Address', address],
          ['Service', <a href={hrefOf('services', service)}>{service}</a>],
          ['Received', formatCount(received)],
          ['Sent', formatCount(sent)],
          ['Saved', sparedText(link)],
          ['Waiting', formatCount(waiting)],
          ['Dropped', lossOf(dropped)],
          ['Last because', lastDrop],
          ['Dead letters', dropped ? <a href={hrefOf('delivery')}>Under Delivery</a> : undefined],
          ['Leads on to', beyond?.join(', ') || undefined],
        ]}
      />
      <Lines title="Carries" lines={carries} />
      {isAdmin && [BRIDGE, LINK].includes(service) && (
        <Button icon={Trash2} onClick={() => void removeFarEnd(link).catch(showFailure(`Cannot remove ${link.name}`))}>
          Remove…
        </Button>
      )}
    </>
  );
}
