import './detection.css';
import { Radar, Workflow } from 'lucide-react';
import type { ReactNode } from 'react';
import { navigate, useRoute } from '../app/route.ts';
import { usePoll } from '../connection/calls.ts';
import { Button } from '../ui/controls.tsx';
import { Empty, Pending } from '../ui/states.tsx';
import { marksOf, readQuestion, useExplanation, whyRoute } from './explanation.ts';
import { Matches } from './Matches.tsx';
import { SubscriptionList } from './SubscriptionList.tsx';
import { SubscriptionPane } from './SubscriptionPane.tsx';
import { Why } from './Why.tsx';

/** `route` is what follows the subscription's id in the address: a match to open, or `why` and a question. */
function Chosen({ id, route: [match, ...rest] }: { id: string; route: string[] }): ReactNode {
  const asking = match === 'why';
  const question = asking ? readQuestion(rest) : undefined;
  const answer = useExplanation(id, question);
  return (
    <>
      <SubscriptionPane id={id} marks={answer.data && marksOf(answer.data)} />
      <section className="pane side matches" aria-label={asking ? 'Why' : 'Matches'}>
        <div className="tabs" role="tablist">
          <button type="button" role="tab" aria-selected={!asking} onClick={() => navigate('detection', id)}>
            Matches
          </button>
          <button type="button" role="tab" aria-selected={asking} onClick={() => navigate(...whyRoute(id))}>
            Why?
          </button>
        </div>
        {asking ? <Why id={id} answer={question && answer} /> : <Matches id={id} opened={match} />}
      </section>
    </>
  );
}

export function Detection(): ReactNode {
  const [, routed, ...route] = useRoute();
  const { data: subscriptions, error } = usePoll('subscriptions.list', {});
  if (!subscriptions) return <Pending what="the subscriptions" error={error} />;
  if (!subscriptions.length) {
    return (
      <Empty icon={Radar} title="No subscriptions yet">
        <p>Draw a pattern and switch it on. You then see here what it waits for, and each match.</p>
        <Button icon={Workflow} look="primary" onClick={() => navigate('composer')}>
          Open the composer
        </Button>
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
