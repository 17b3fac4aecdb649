import './alarms.css';
import { Tv } from 'lucide-react';
import type { ComponentProps, ReactNode } from 'react';
import { BusinessPicker, useBusiness } from '../business/business.tsx';
import { ActionLog } from '../inbox/ActionLog.tsx';
import { Alerts } from '../inbox/Alerts.tsx';
import { DeliveryLog } from '../inbox/DeliveryLog.tsx';
import { Mutes } from '../inbox/Mutes.tsx';
import { hrefOf, useRoute } from '../navigation/route.ts';
import { TabbedView } from '../ui/TabbedView.tsx';
import { Now } from './Now.tsx';
import { Report } from './report/Report.tsx';

type Pages = ComponentProps<typeof TabbedView>['pages'];

/** Each business has its own of these, while an alarm is shown to whoever may read its topics. */
const OF_A_BUSINESS: Pages = {
  matches: ['Matches', Alerts],
  log: ['Delivery log', DeliveryLog],
  mutes: ['Mutes', Mutes],
};
const PAGES: Pages = {
  now: ['Now', Now],
  report: ['Report', Report],
  ...OF_A_BUSINESS,
  actions: ['Actions', ActionLog],
};

export function Alarms(): ReactNode {
  const [, page = ''] = useRoute();
  const actions = Object.hasOwn(OF_A_BUSINESS, page) ? (
    <BusinessPicker />
  ) : (
    <a className="button" href={hrefOf('wall')}>
      <Tv />
      <span>Wall board</span>
    </a>
  );
  return (
    <div className="alarms">
      <TabbedView title="Alarms" pages={PAGES} actions={actions} scope={useBusiness().business} />
    </div>
  );
}
