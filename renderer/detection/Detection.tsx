import './detection.css';
import { Radar, Upload, Workflow } from 'lucide-react';
import type { ReactNode } from 'react';
import { useCommands } from '../navigation/commands.ts';
import { currentQuery, navigate, useRoute } from '../navigation/route.ts';
import { usePoll } from '../connection/calls.ts';
import { Button } from '../ui/controls.tsx';
import { Empty, Pending } from '../ui/states.tsx';
import { Tabs } from '../ui/Tabs.tsx';
import { marksOf, readQuestion, useExplanation, whyRoute } from './explanation.ts';
import { Matches } from './Matches.tsx';
import { SubscriptionList, pickImports } from './SubscriptionList.tsx';
import { SubscriptionPane } from './SubscriptionPane.tsx';
import { RewoundEvent } from './Rewind.tsx';
import { useRewind } from './use-rewind.ts';
import { Why } from './Why.tsx';

/** `route` is what follows the subscription's id in the address: a match to open, or `why` and a question. */
function Chosen({ id, route: [match, ...rest] }: { id: string; route: string[] }): ReactNode {
  const asking = match === 'why';
  const question = asking ? readQuestion(rest) : match ? { event: match } : undefined;
  const answer = useExplanation(id, question);
  const rewinding = useRewind(id);
  const then = rewinding.moment && !asking && !match;
  const marks = then
    ? rewinding.data && marksOf({ steps: rewinding.data.steps, places: [] })
    : answer.data && marksOf(answer.data);
  return (
    <>
      <SubscriptionPane {...{ id, marks, rewinding }} />
      <section className="pane side matches" aria-label={then ? 'Then' : asking ? 'Why' : 'Matches'}>
        {then ? (
          <RewoundEvent id={id} rewinding={rewinding} />
        ) : (
          <>
            <h2 className="unseen">{asking ? 'Why' : 'Matches'}</h2>
            <Tabs
              label="Matches, or why"
              tabs={{ matches: 'Matches', why: 'Why?' }}
              chosen={asking ? 'why' : 'matches'}
              onChoose={(tab) => navigate(...(tab === 'why' ? whyRoute(id) : ['detection', id]), currentQuery())}
            />
            {asking ? <Why id={id} answer={question && answer} /> : <Matches id={id} opened={match} />}
          </>
        )}
      </section>
    </>
  );
}

export function Detection(): ReactNode {
  const [, routed, ...route] = useRoute();
  const { data: subscriptions, error } = usePoll('subscriptions.list', {});
  useCommands([{ id: 'detection.import', title: 'Import subscriptions…', run: pickImports }]);
  if (!subscriptions) return <Pending what="the subscriptions" error={error} />;
  if (!subscriptions.length) {
    return (
      <Empty icon={Radar} title="No subscriptions yet">
        <p>Draw a pattern and switch it on. You then see here what it waits for, and each match.</p>
        <div className="row">
          <Button icon={Workflow} look="primary" onClick={() => navigate('composer')}>
            Open the composer
          </Button>
          <Button icon={Upload} onClick={pickImports}>
            Import…
          </Button>
        </div>
      </Empty>
    );
  }
  const id = routed || subscriptions[0]!.id;
  return (
    <>
      <SubscriptionList subscriptions={subscriptions} chosen={id} />
      <Chosen key={id} id={id} route={route} />
    </>
  );
}
