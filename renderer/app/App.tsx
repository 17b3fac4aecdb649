import './app.css';
import { Lock, Unplug } from 'lucide-react';
import { Suspense, useEffect, type ReactNode } from 'react';
import { Wall } from '../alarms/wall/Wall.tsx';
import { connect, hasRole, useConnection } from '../connection/connection.ts';
import { desktop } from '../connection/transports.ts';
import { PublishDialog, usePublishing } from '../sources/PublishDialog.tsx';
import { hasStarted } from '../start/started.ts';
import { ConflictDialog } from '../ui/ConflictDialog.tsx';
import { Button } from '../ui/controls.tsx';
import { Confirmation } from '../ui/Dialog.tsx';
import { Empty, Loading } from '../ui/states.tsx';
import { OwnerWatch } from '../ownership/OwnerBadge.tsx';
import { Toasts } from '../ui/Toasts.tsx';
import { Boundary } from './Boundary.tsx';
import { CommandPalette } from './CommandPalette.tsx';
import { usePalette } from '../navigation/commands.ts';
import { useDesktopNotices } from './notices.ts';
import { PasswordDialog } from './PasswordDialog.tsx';
import { Rail } from './Rail.tsx';
import { currentRoute, hrefOf, useRoute } from '../navigation/route.ts';
import { useShortcuts } from './shortcuts.ts';
import { AttachDialog, SignIn, useAttaching } from './SignIn.tsx';
import { StatusBar } from './StatusBar.tsx';
import { StoreBanner } from './StoreBanner.tsx';
import { VIEWS, type View } from './views.ts';

function LostBanner(): ReactNode {
  const remote = useConnection((connection) => connection.remote);
  return (
    <div className="banner lost" role="alert">
      <Unplug />
      <strong>The connection to {remote ?? 'the broker'} is lost.</strong>
      <span className="grow">What you see may be out of date. Trying again…</span>
      {remote && <Button onClick={() => void desktop!.detach()}>Use this computer’s broker</Button>}
      <Button onClick={() => void connect()}>Reconnect now</Button>
    </div>
  );
}

/** With no view in the address: a broker that has no subscription yet is new to its user. */
function Landing(): ReactNode {
  useEffect(() => {
    void hasStarted().then((started) => {
      // The address is asked, since a click changes it a moment before React hears of that.
      const [name] = currentRoute();
      if (name !== 'wall' && !VIEWS.some((view) => view.name === name))
        location.replace(hrefOf(started ? 'alarms' : 'start'));
    });
  }, []);
  return <Loading what="Opening" />;
}

function Content({ view }: { view: View | undefined }): ReactNode {
  const { api, principal } = useConnection();
  if (!api) return <Loading what="Connecting to the broker" />;
  if (!view) return <Landing />;
  if (hasRole(principal, view.role))
    return (
      <Suspense fallback={<Loading what={`Loading ${view.title}`} />}>
        <view.View />
      </Suspense>
    );
  return (
    <Empty icon={Lock} title={`${view.title} needs the role ${view.role}`}>
      <p>Yours is {principal?.role}. Ask an admin.</p>
    </Empty>
  );
}

export function App(): ReactNode {
  const status = useConnection((connection) => connection.status);
  const [name] = useRoute();
  const view = VIEWS.find((each) => each.name === name);
  const [palette, attaching, publishing] = [usePalette().open, useAttaching(), usePublishing().open];
  useDesktopNotices();
  useShortcuts();
  const title = name === 'wall' ? 'Wall board' : view?.title;
  useEffect(() => void (document.title = title ? `${title} · Tocsin` : 'Tocsin'), [title]);
  if (status === 'signed-out') return <SignIn />;
  return (
    <div className="app">
      {name === 'wall' ? (
        <Boundary>
          <Wall />
        </Boundary>
      ) : (
        <>
          <Rail current={view?.name} />
          <div className="workspace">
            {status === 'lost' && <LostBanner />}
            <StoreBanner />
            <main aria-label={view?.title} tabIndex={-1}>
              <h1 className="unseen">{title ?? 'Tocsin'}</h1>
              <Boundary key={view?.name}>
                <Content view={view} />
              </Boundary>
            </main>
            <StatusBar />
          </div>
        </>
      )}
      {palette && <CommandPalette />}
      {attaching && <AttachDialog />}
      {publishing && <PublishDialog />}
      <PasswordDialog />
      <Confirmation />
      <ConflictDialog />
      <Toasts />
      <OwnerWatch />
    </div>
  );
}
