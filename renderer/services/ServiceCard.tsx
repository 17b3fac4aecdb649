import { Star, TriangleAlert } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ServiceInfo } from '../../sdk/api/index.ts';
import { plural } from '../../engine/language/index.ts';
import { hrefOf } from '../navigation/route.ts';
import { useRole } from '../connection/connection.ts';
import { Badge, Switch, type Tone } from '../ui/controls.tsx';
import { formatRate } from '../ui/format.ts';
import { setRunning } from './life-cycle.ts';

export const STATE_TONES: Record<ServiceInfo['state'], Tone> = {
  running: 'good',
  starting: 'wait',
  stopping: 'wait',
  stopped: 'plain',
  failed: 'bad',
};

interface Props {
  service: ServiceInfo;
  rate: number | undefined;
  chosen: boolean;
  shadowing: boolean;
}

export function ServiceCard({ service, rate, chosen, shadowing }: Props): ReactNode {
  const { id, name, state, summary, error, errors, active, load } = service;
  const isAdmin = useRole('admin');
  return (
    <li className="service" aria-label={id} data-state={state}>
      <a href={hrefOf('services', id)} data-item aria-current={chosen} title={error ?? summary}>
        <span className="dot" data-tone={STATE_TONES[state]} role="img" aria-label={state} />
        <span className="name clip">{name}</span>
        {state === 'failed' && <Badge tone="bad">failed</Badge>}
        {active && <Star className="active" role="img" aria-label="active" />}
        {shadowing && <Badge tone="operator">shadow</Badge>}
        {errors > 0 && state !== 'failed' && (
          <TriangleAlert className="errors" role="img" aria-label={`${plural(errors, 'error')} logged`} />
        )}
        <span className="grow" />
        {!!rate && (
          <span className="muted small number" title={`${load?.unit} a second`}>
            {formatRate(rate)}
          </span>
        )}
      </a>
      <Switch
        label={`Run ${id}`}
        // In a cluster, one that has failed on a node may run on the others.
        on={state === 'running' || state === 'starting' || service.failedOn !== undefined}
        disabled={!isAdmin || state === 'starting' || state === 'stopping'}
        onChange={(on) => setRunning(service, on)}
      />
    </li>
  );
}
