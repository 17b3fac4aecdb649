import './services.css';
import { ArrowRight } from 'lucide-react';
import type { ReactNode } from 'react';
import type { ServiceKind } from '../../broker/api/index.ts';
import { useRoute } from '../app/route.ts';
import { usePoll } from '../connection/calls.ts';
import { chooseWithArrows } from '../ui/arrow-keys.ts';
import { Pending } from '../ui/states.tsx';
import { ServiceCard } from './ServiceCard.tsx';
import { ServicePane } from './ServicePane.tsx';

/** The way of an event. */
const STAGES = {
  Interact: 'Events come in',
  Publish: 'They are read and filtered',
  Subscribe: 'Patterns are detected',
  Notify: 'Matches go out',
};

const KINDS: Record<ServiceKind, { title: string; stage: keyof typeof STAGES }> = {
  protocol: { title: 'Protocols', stage: 'Interact' },
  collector: { title: 'Collectors', stage: 'Interact' },
  link: { title: 'Links', stage: 'Interact' },
  auth: { title: 'Auth', stage: 'Interact' },
  adapter: { title: 'Adapters', stage: 'Publish' },
  filter: { title: 'Filters', stage: 'Publish' },
  detector: { title: 'Detectors', stage: 'Subscribe' },
  operator: { title: 'Operators', stage: 'Subscribe' },
  notifier: { title: 'Notifiers', stage: 'Notify' },
  channel: { title: 'Channels', stage: 'Notify' },
};

export function Services(): ReactNode {
  const [, routed] = useRoute();
  const { data: services, error } = usePoll('services.list', {});
  if (!services) return <Pending what="the services" error={error} />;
  const groups = Object.entries(KINDS)
    .map(([kind, group]) => ({ ...group, members: services.filter((service) => service.kind === kind) }))
    .filter(({ members }) => members.length);
  const chosen = services.find(({ id }) => id === routed) ?? groups[0]?.members[0];
  return (
    <>
      <div className="pane grow stages" onKeyDown={chooseWithArrows}>
        {Object.entries(STAGES).map(([stage, summary], index) => (
          <section key={stage} className="stack" aria-label={stage}>
            <header>
              {index > 0 && <ArrowRight />}
              <h2>{stage}</h2>
              <p className="muted small">{summary}</p>
            </header>
            {groups
              .filter((group) => group.stage === stage)
              .map(({ title, members }) => (
                <div key={title} className="stack tight">
                  <h3>{title}</h3>
                  <ul>
                    {members.map((service) => (
                      <ServiceCard key={service.id} service={service} chosen={service === chosen} />
                    ))}
                  </ul>
                </div>
              ))}
          </section>
        ))}
      </div>
      {chosen && <ServicePane service={chosen} />}
    </>
  );
}
