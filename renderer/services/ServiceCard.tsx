import type { ReactNode } from 'react';
import type { ServiceInfo } from '../../broker/api/index.ts';
import { plural } from '../../broker/language/index.ts';
import { hrefOf } from '../app/route.ts';
import { Badge, Switch, type Tone } from '../ui/controls.tsx';
import { formatCount } from '../ui/format.ts';
import { setRunning } from './life-cycle.ts';

export const STATE_TONES: Record<ServiceInfo['state'], Tone> = {
  running: 'good',
  starting: 'wait',
  stopping: 'wait',
  stopped: 'plain',
  failed: 'bad',
};

export function ServiceCard({ service, chosen }: { service: ServiceInfo; chosen: boolean }): ReactNode {
  const { id, name, state, summary, error, active, ports = {}, counters, usedBy } = service;
  const figures = [
    ...(usedBy.length ? [plural(usedBy.length, 'subscription')] : []),
    ...counters
      .filter(({ value }) => value > 0)
      .map((each) => `${formatCount(each.value)} ${each.name.replace(/[_-]/g, ' ')}`),
  ];
  return (
    <li className="service" aria-label={id} data-state={state}>
      <a href={hrefOf('services', id)} data-item aria-current={chosen}>
        <span className="row">
          <span className="dot" data-tone={STATE_TONES[state]} title={state} />
          <strong className="clip">{name}</strong>
          {state !== 'running' && <Badge tone={STATE_TONES[state]}>{state}</Badge>}
          {active && <Badge tone="accent">active</Badge>}
          {Object.entries(ports).map(([label, port]) => (
            <Badge key={label} title={`Its ${label} port`}>
              :{port}
            </Badge>
          ))}
        </span>
        <span className="summary" title={error ?? summary}>
          {error ?? summary}
        </span>
        {figures.length > 0 && <span className="figures number clip">{figures.join(' · ')}</span>}
      </a>
      <Switch
        label={`Run ${id}`}
        on={state === 'running' || state === 'starting'}
        disabled={state === 'starting' || state === 'stopping'}
        onChange={(on) => setRunning(service, on)}
      />
    </li>
  );
}
