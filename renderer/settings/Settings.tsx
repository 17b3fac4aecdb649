import type { ComponentType, ReactNode } from 'react';
import { TabbedView } from '../ui/TabbedView.tsx';
import { Accounts } from './Accounts.tsx';
import { AuditLog } from './AuditLog.tsx';
import { Configuration } from './Configuration.tsx';
import { Endpoints } from './Endpoints.tsx';
import { KeptHistory } from './KeptHistory.tsx';
import { Limits } from './Limits.tsx';
import { Plugins } from './Plugins.tsx';

function page(title: string, Cards: ComponentType): [string, ComponentType] {
  const Page = (): ReactNode => (
    <div className="cards">
      <Cards />
    </div>
  );
  return [title, Page];
}

const PAGES = {
  accounts: page('Accounts', Accounts),
  configuration: page('Configuration', Configuration),
  endpoints: page('Endpoints', Endpoints),
  limits: page('Limits', Limits),
  history: page('History', KeptHistory),
  plugins: page('Plug-ins', Plugins),
  audit: page('Audit log', AuditLog),
};

export const Settings = (): ReactNode => <TabbedView title="Settings" pages={PAGES} />;
