import { GitCompareArrows, Play, SlidersHorizontal, Square, Star } from 'lucide-react';
import { useState, type ReactNode } from 'react';
import type { ShadowReport } from '../../broker/features/shadow/api.ts';
import type { ServiceInfo } from '../../sdk/api/index.ts';
import { hrefOf } from '../navigation/route.ts';
import { change, usePoll } from '../connection/calls.ts';
import { useRole } from '../connection/connection.ts';
import { hrefOnMap, lineOf, nodeOfService } from '../dependants/dependants.ts';
import { OwnerBadge } from '../ownership/OwnerBadge.tsx';
import { Badge, Bullets, Button, Facts, Section } from '../ui/controls.tsx';
import { formatBriefTime, formatCount, formatDateTime, formatRate } from '../ui/format.ts';
import { Callout } from '../ui/states.tsx';
import { showFailure } from '../ui/toast.ts';
import { STATE_TONES } from './ServiceCard.tsx';
import { SettingsDialog } from './SettingsDialog.tsx';
import { ShadowFigures } from './ShadowFigures.tsx';
import { activate, effectsOf, setRunning } from './life-cycle.ts';

const LEVEL_TONES = { info: 'plain', warn: 'wait', error: 'bad' };

function Effects({ service }: { service: ServiceInfo }): ReactNode {
  const { data: impact } = usePoll('services.impact', { id: service.id }, 3000);
  const node = nodeOfService(service.id);
  const { data: map } = usePoll('map.get', { node, limit: 1 }, 60_000);
  const effects = impact && effectsOf(service, impact);
  const dependants = map?.dependants.map(lineOf) ?? [];
  return (
    <Section title="If it stopped">
      {effects?.length || dependants.length ? (
        <div className="small stack">
          <Bullets items={effects ?? []} />
          {dependants.length > 0 && (
            <a className="link" href={hrefOnMap(node)}>
              What depends on it:
            </a>
          )}
          <Bullets items={dependants} />
        </div>
      ) : (
        <p className="muted small">
          {effects && map ? 'No subscription, service, client or recipient would notice.' : 'Loading…'}
        </p>
      )}
    </Section>
  );
}

function Log({ id }: { id: string }): ReactNode {
  const { data: lines, error } = usePoll('services.log', { id, limit: 50 }, 2000);
  return (
    <Section title="Log">
      {lines?.length ? (
        <ul className="service-log" aria-label="Log">
          {lines.map(({ time, level, message }, index) => (
            <li key={index} data-tone={LEVEL_TONES[level]}>
              <time className="number" title={formatDateTime(time)}>
                {formatBriefTime(time)}
              </time>
              <span>{message}</span>
            </li>
          ))}
        </ul>
      ) : (
        <p className="muted small">{error ?? (lines ? 'It has logged nothing.' : 'Loading…')}</p>
      )}
    </Section>
  );
}

interface Props {
  service: ServiceInfo;
  rate: number | undefined;
  shadow: ShadowReport | undefined;
}

function Actions({ service, shadow }: Omit<Props, 'rate'>): ReactNode {
  const { id, kind, state, active, configurable } = service;
  const [configuring, setConfiguring] = useState(false);
  const running = state === 'running';
  return (
    <div className="row actions">
      <Button icon={running ? Square : Play} onClick={() => setRunning(service, !running)}>
        {running ? 'Stop' : 'Start'}
      </Button>
      {configurable && (
        <Button icon={SlidersHorizontal} onClick={() => setConfiguring(true)}>
          Settings…
        </Button>
      )}
      {active === false && (
        <Button icon={Star} title="Swap it in while events flow" onClick={() => activate(service)}>
          Make it active
        </Button>
      )}
      {active === false && kind !== 'auth' && shadow?.candidate !== id && (
        <Button
          icon={GitCompareArrows}
          title="Give it the live events, and compare it with the active one. It notifies nobody."
          onClick={() => void change('shadow.start', { id }).catch(showFailure('Cannot start the shadow run'))}
        >
          Shadow run
        </Button>
      )}
      {configuring && <SettingsDialog service={service} onClose={() => setConfiguring(false)} />}
    </div>
  );
}

export function ServicePane({ service, rate, shadow }: Props): ReactNode {
  const { id, state, error, since, tags, counters, load, dependencies, ports = {} } = service;
  const isAdmin = useRole('admin');
  const needs = dependencies.map((other) => (
    <a key={other} href={hrefOf('services', other)}>
      {other}{' '}
    </a>
  ));
  return (
    <section className="pane service-pane" aria-label="Service">
      <div className="bar">
        <h2 className="clip">{id}</h2>
        <Badge tone={STATE_TONES[state]}>{state}</Badge>
        <OwnerBadge kind="service" id={id} />
        {service.active && <Badge tone="accent">active</Badge>}
      </div>
      <div className="scroll padded stack" tabIndex={0}>
        <p>{service.summary}</p>
        {error && <Callout>{error}</Callout>}
        {isAdmin && <Actions service={service} shadow={shadow} />}
        {shadow?.candidate === id && <ShadowFigures report={shadow} />}
        <Facts
          facts={[
            ['Load', load && `${formatRate(rate ?? 0)}, ${formatCount(load.count)} ${load.unit} in all`],
            ['Since', since && formatDateTime(since)],
            ['Version', `${service.version}, ${service.loader}`],
            ['Tags', tags.length ? <code>{tags.map((tag) => `<${tag}>`).join(' ')}</code> : undefined],
            ['Needs', needs.length ? needs : undefined],
            ...Object.entries(ports).map(([name, port]): [string, number] => [`Port (${name})`, port]),
          ]}
        />
        {state === 'running' && <Effects service={service} />}
        {counters.length > 0 && (
          <Section title="Counters">
            {counters.map(({ name, summary, value }) => (
              <div key={name} className="counter" title={name}>
                <span className="muted grow">{summary}</span>
                <strong className="number">{formatCount(value)}</strong>
              </div>
            ))}
          </Section>
        )}
        {isAdmin && <Log id={id} />}
      </div>
    </section>
  );
}
