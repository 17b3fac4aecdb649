import './detection.css';
import { Radar, Workflow } from 'lucide-react';
import { Fragment, type ReactNode } from 'react';
import { navigate, useRoute } from '../app/route.ts';
import { usePoll } from '../connection/calls.ts';
import { Button } from '../ui/controls.tsx';
import { Empty, Pending } from '../ui/states.tsx';
import { Matches } from './Matches.tsx';
import { SubscriptionList } from './SubscriptionList.tsx';
import { SubscriptionPane } from './SubscriptionPane.tsx';

export function Detection(): ReactNode {
  const [, routed, match] = useRoute();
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
      <Fragment key={id}>
        <SubscriptionPane id={id} />
        <Matches id={id} opened={match} />
      </Fragment>
    </>
  );
}
