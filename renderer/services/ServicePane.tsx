import { Play, Square, Star } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ServiceInfo } from '../../broker/api/index.ts';
import { hrefOf } from '../app/route.ts';
import { Badge, Button, Facts, Section } from '../ui/controls.tsx';
import { formatCount, formatDateTime } from '../ui/format.ts';
import { Callout } from '../ui/states.tsx';
import { activate, setRunning } from './life-cycle.ts';
import { STATE_TONES } from './ServiceCard.tsx';

const MAX_LINKS = 50;

function Links({ title, view, ids }: { title: string; view: string; ids: string[] }): ReactNode {
  if (!ids.length) return null;
  return (
    <Section title={title}>
      {ids.slice(0, MAX_LINKS).map((id) => (
        <a key={id} className="clip" href={hrefOf(view, id)}>
          {id}
        </a>
      ))}
      {ids.length > MAX_LINKS && <span className="muted">and {ids.length - MAX_LINKS} more</span>}
    </Section>
  );
}

export function ServicePane({ service }: { service: ServiceInfo }): ReactNode {
  const { id, state, error, since, tags, counters, ports = {} } = service;
  const running = state === 'running';
  return (
    <section className="pane service-pane" aria-label="Service">
      <div className="bar">
        <h2 className="clip">{id}</h2>
        <Badge tone={STATE_TONES[state]}>{state}</Badge>
      </div>
      <div className="scroll padded stack">
        <p>{service.summary}</p>
        {error && <Callout>{error}</Callout>}
        <div className="row">
          <Button icon={running ? Square : Play} onClick={() => setRunning(service, !running)}>
            {running ? 'Stop' : 'Start'}
          </Button>
          {service.active === false && (
            <Button icon={Star} onClick={() => activate(service)}>
              Make it active
            </Button>
          )}
        </div>
        <Facts
          facts={[
            ['Since', since && formatDateTime(since)],
            ['Version', service.version],
            ['Loader', service.loader],
            ['Tags', tags.length ? <code>{tags.map((tag) => `<${tag}>`).join(' ')}</code> : undefined],
            ...Object.entries(ports).map(([name, port]): [string, number] => [`Port (${name})`, port]),
          ]}
        />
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
        <Links title="Needs" view="services" ids={service.dependencies} />
        <Links title="Used by" view="detection" ids={service.usedBy} />
      </div>
    </section>
  );
}
