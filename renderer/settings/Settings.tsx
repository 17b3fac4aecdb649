import './settings.css';
import type { ReactNode } from 'react';
import { navigate, useRoute } from '../app/route.ts';
import { Tabs } from '../ui/Tabs.tsx';
import { Accounts } from './Accounts.tsx';
import { AuditLog } from './AuditLog.tsx';
import { Configuration } from './Configuration.tsx';
import { KeptHistory } from './KeptHistory.tsx';
import { Limits } from './Limits.tsx';
import { Plugins } from './Plugins.tsx';

const TITLES = {
  accounts: 'Accounts',
  configuration: 'Configuration',
  limits: 'Limits',
  history: 'History',
  plugins: 'Plug-ins',
  audit: 'Audit log',
};
const PAGES = {
  accounts: Accounts,
  configuration: Configuration,
  limits: Limits,
  history: KeptHistory,
  plugins: Plugins,
  audit: AuditLog,
};

export function Settings(): ReactNode {
  const [, routed = ''] = useRoute();
  const name = Object.hasOwn(PAGES, routed) ? (routed as keyof typeof PAGES) : 'accounts';
  const Page = PAGES[name];
  return (
    <div className="pane grow settings">
      <div className="bar">
        <h1>Settings</h1>
        <Tabs label="Settings" tabs={TITLES} chosen={name} onChoose={(next) => navigate('settings', next)} />
      </div>
      <div className="cards" role="tabpanel" aria-label={TITLES[name]}>
        <Page />
      </div>
    </div>
  );
}
