import './services.css';
import { BellRing, Cable, Filter, PackagePlus, Radar } from 'lucide-react';
import { useMemo, useState, type ReactNode } from 'react';
import type { ServiceInfo, ServiceKind } from '../../sdk/api/index.ts';
import { useCommands } from '../navigation/commands.ts';
import { useRoute } from '../navigation/route.ts';
import { usePoll } from '../connection/calls.ts';
import { useRole } from '../connection/connection.ts';
import { chooseWithArrows } from '../ui/arrow-keys.ts';
import { Button } from '../ui/controls.tsx';
import { formatRate } from '../ui/format.ts';
import { Pending } from '../ui/states.tsx';
import { LoadPluginDialog } from './LoadPluginDialog.tsx';
import { useRates } from './rates.ts';
import { ServiceCard } from './ServiceCard.tsx';
import { ServicePane } from './ServicePane.tsx';

const COMING_IN: ServiceKind[] = ['protocol', 'collector', 'link'];

/** The way of an event. What leaves each stage is told by the load of some services. */
const STAGES = {
  Interact: { Icon: Cable, does: 'Events come in', passes: 'events', told: ({ kind }) => COMING_IN.includes(kind) },
  Publish: { Icon: Filter, does: 'Read and filtered', passes: 'wanted', told: ({ kind }) => kind === 'detector' },
  Subscribe: { Icon: Radar, does: 'Patterns are found', passes: 'matches', told: ({ kind }) => kind === 'notifier' },
  Notify: { Icon: BellRing, does: 'Matches go out', passes: undefined, told: () => false },
} satisfies Record<string, { told: (service: ServiceInfo) => boolean; [more: string]: unknown }>;

const KINDS: Record<ServiceKind, { title: string; stage: keyof typeof STAGES }> = {
  protocol: { title: 'Protocols', stage: 'Interact' },
  collector: { title: 'Collectors', stage: 'Interact' },
  link: { title: 'Links', stage: 'Interact' },
  auth: { title: 'Auth', stage: 'Interact' },
  handler: { title: 'Handlers', stage: 'Publish' },
  adapter: { title: 'Adapters', stage: 'Publish' },
  filter: { title: 'Filters', stage: 'Publish' },
  detector: { title: 'Detectors', stage: 'Subscribe' },
  operator: { title: 'Operators', stage: 'Subscribe' },
  notifier: { title: 'Notifiers', stage: 'Notify' },
  channel: { title: 'Channels', stage: 'Notify' },
};

function Flow({ rates, unit }: { rates: number[]; unit: string }): ReactNode {
  // One notifier sees every match, and the others see some of the same ones.
  const rate = unit === 'matches' ? Math.max(0, ...rates) : rates.reduce((sum, each) => sum + each, 0);
  return (
    <div className="flow" data-moving={rate > 0 || undefined}>
      <strong className="number">{formatRate(rate)}</strong>
      <span className="muted">{unit}</span>
    </div>
  );
}

export function Services(): ReactNode {
  const [, routed] = useRoute();
  const isAdmin = useRole('admin');
  const [loading, setLoading] = useState(false);
  const { data: services, error, time } = usePoll('services.list', {});
  const { data: shadow } = usePoll('shadow.report', isAdmin ? {} : undefined);
  const counts = useMemo(
    () => services && new Map(services.flatMap(({ id, load }) => (load ? [[id, load.count]] : []))),
    [services],
  );
  const rates = useRates(counts, time ?? 0);
  useCommands(isAdmin ? [{ id: 'load', title: 'Load a plug-in…', run: () => setLoading(true) }] : []);
  if (!services) return <Pending what="the services" error={error} />;
  const groups = Object.entries(KINDS)
    .map(([kind, group]) => ({ ...group, members: services.filter((service) => service.kind === kind) }))
    .filter(({ members }) => members.length);
  const chosen = services.find(({ id }) => id === routed) ?? groups[0]?.members[0];
  return (
    <>
      <div className="pane grow">
        <div className="bar">
          <h1>The way of an event</h1>
          <span className="muted small grow clip">
            Each step is a meta-service, which can be changed while events flow.
          </span>
          {isAdmin && (
            <Button icon={PackagePlus} onClick={() => setLoading(true)}>
              Load a plug-in…
            </Button>
          )}
        </div>
        <div className="scroll stages" onKeyDown={chooseWithArrows}>
          {Object.entries(STAGES).map(([stage, { Icon, does, passes, told }]) => (
            <section key={stage} className="stack" aria-label={stage}>
              <header>
                <div className="stage">
                  <h2 className="row">
                    <Icon />
                    {stage}
                  </h2>
                  <p className="muted small clip">{does}</p>
                </div>
                {passes && <Flow unit={passes} rates={services.filter(told).map(({ id }) => rates.get(id) ?? 0)} />}
              </header>
              {groups
                .filter((group) => group.stage === stage)
                .map(({ title, members }) => (
                  <div key={title} className="stack tight">
                    <h3>{title}</h3>
                    <ul className="card">
                      {members.map((service) => (
                        <ServiceCard
                          key={service.id}
                          service={service}
                          rate={rates.get(service.id)}
                          chosen={service === chosen}
                          shadowing={shadow?.candidate === service.id}
                        />
                      ))}
                    </ul>
                  </div>
                ))}
            </section>
          ))}
        </div>
      </div>
      {chosen && <ServicePane key={chosen.id} service={chosen} rate={rates.get(chosen.id)} shadow={shadow} />}
      {loading && <LoadPluginDialog onClose={() => setLoading(false)} />}
    </>
  );
}
