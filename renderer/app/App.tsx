import './app.css';
import { Activity, Blocks, Moon, Radar, Sun, Table2, Truck, Unplug, Workflow } from 'lucide-react';
import type { ReactNode } from 'react';
import { Composer } from '../composer/Composer.tsx';
import { usePoll } from '../connection/calls.ts';
import { connect, useConnection } from '../connection/connection.ts';
import { Delivery } from '../delivery/Delivery.tsx';
import { Detection } from '../detection/Detection.tsx';
import { Services } from '../services/Services.tsx';
import { Sources } from '../sources/Sources.tsx';
import { Tables } from '../tables/Tables.tsx';
import { Badge, Button, IconButton } from '../ui/controls.tsx';
import { Confirmation } from '../ui/Dialog.tsx';
import { Loading } from '../ui/states.tsx';
import { Toasts } from '../ui/Toasts.tsx';
import { Boundary } from './Boundary.tsx';
import { useDesktopNotices } from './notices.ts';
import { hrefOf, useRoute } from './route.ts';
import { SignIn } from './SignIn.tsx';
import { StoreBanner } from './StoreBanner.tsx';
import { chooseTheme, useTheme } from './theme.ts';

const VIEWS = [
  { name: 'sources', title: 'Sources', Icon: Activity, View: Sources },
  { name: 'composer', title: 'Composer', Icon: Workflow, View: Composer },
  { name: 'detection', title: 'Detection', Icon: Radar, View: Detection },
  { name: 'tables', title: 'Tables', Icon: Table2, View: Tables },
  { name: 'delivery', title: 'Delivery', Icon: Truck, View: Delivery },
  { name: 'services', title: 'Services', Icon: Blocks, View: Services },
];

function FailedServices(): ReactNode {
  const failed = usePoll('services.list', {}, 5000).data?.filter(({ state }) => state === 'failed') ?? [];
  return failed.slice(0, 2).map(({ id, error }) => (
    <a key={id} href={hrefOf('services', id)} title={error}>
      <Badge tone="bad">{id} failed</Badge>
    </a>
  ));
}

function TopBar({ current }: { current: string }): ReactNode {
  const connected = useConnection(({ status }) => status === 'connected');
  const other = useTheme() === 'dark' ? 'light' : 'dark';
  return (
    <header className="top-bar">
      <span className="brand">
        <img src="./icon.svg" alt="" />
        Tocsin
      </span>
      <nav aria-label="Views">
        {VIEWS.map(({ name, title, Icon }) => (
          <a key={name} href={hrefOf(name)} aria-current={name === current ? 'page' : undefined}>
            <Icon />
            {title}
          </a>
        ))}
      </nav>
      <FailedServices />
      <span className="row muted">
        <span className="dot" data-tone={connected ? 'good' : 'bad'} />
        {connected ? 'Connected' : 'Not connected'}
      </span>
      <IconButton
        icon={other === 'dark' ? Moon : Sun}
        label={`Use the ${other} theme`}
        onClick={() => chooseTheme(other)}
      />
    </header>
  );
}

export function App(): ReactNode {
  const { status, api } = useConnection();
  const [name] = useRoute();
  const view = VIEWS.find((each) => each.name === name) ?? VIEWS[0]!;
  useDesktopNotices();
  if (status === 'signed-out') return <SignIn />;
  return (
    <div className="app">
      <TopBar current={view.name} />
      {status === 'lost' && (
        <div className="banner lost" role="alert">
          <Unplug />
          <strong>The connection to the broker is lost.</strong>
          <span className="grow">What you see may be out of date. Trying again…</span>
          <Button onClick={() => void connect()}>Reconnect now</Button>
        </div>
      )}
      <StoreBanner />
      <main aria-label={view.title}>
        <Boundary key={view.name}>{api ? <view.View /> : <Loading what="Connecting to the broker" />}</Boundary>
      </main>
      <Confirmation />
      <Toasts />
    </div>
  );
}
