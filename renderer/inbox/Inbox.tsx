import './inbox.css';
import type { ReactNode } from 'react';
import { BusinessPicker, useBusiness } from '../business/business.tsx';
import { TabbedView } from '../ui/TabbedView.tsx';
import { Alerts } from './Alerts.tsx';
import { DeliveryLog } from './DeliveryLog.tsx';
import { Mutes } from './Mutes.tsx';

export function Inbox(): ReactNode {
  return (
    <TabbedView
      title="Inbox"
      pages={{ matches: ['Matches', Alerts], log: ['Delivery log', DeliveryLog], mutes: ['Mutes', Mutes] }}
      actions={<BusinessPicker />}
      scope={useBusiness().business}
    />
  );
}
