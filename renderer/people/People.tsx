import './people.css';
import type { ReactNode } from 'react';
import { useRole } from '../connection/connection.ts';
import { TabbedView } from '../ui/TabbedView.tsx';
import { BusinessPicker, useBusiness } from '../business/business.tsx';
import { Businesses } from './Businesses.tsx';
import { Groups } from './Groups.tsx';
import { Offers } from './Offers.tsx';
import { Recipients } from './Recipients.tsx';
import { Rotas } from './Rotas.tsx';
import { Templates } from './Templates.tsx';

export function People(): ReactNode {
  const [isAnalyst, isAdmin] = [useRole('analyst'), useRole('admin')];
  return (
    <TabbedView
      title="People"
      pages={{
        recipients: ['Recipients', Recipients],
        groups: ['Groups', Groups],
        rotas: ['Rotas', Rotas],
        offers: ['Offers', Offers],
        ...(isAnalyst && { templates: ['Templates', Templates] }),
        ...(isAdmin && { businesses: ['Businesses', Businesses] }),
      }}
      actions={<BusinessPicker />}
      scope={useBusiness().business}
    />
  );
}
