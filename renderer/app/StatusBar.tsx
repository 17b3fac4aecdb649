import { CircleAlert, FlaskConical, KeyRound, LogOut, Moon, Search, Server, Sun } from 'lucide-react';
import type { ReactNode } from 'react';
import { NodeNote } from '../cluster/NodeNote.tsx';
import { usePoll } from '../connection/calls.ts';
import { signOut, useConnection, useRole } from '../connection/connection.ts';
import { desktop } from '../connection/transports.ts';
import { SIMULATOR, removeExamples } from '../start/examples.ts';
import { showFailure } from '../ui/toast.ts';
import { usePalette } from '../navigation/commands.ts';
import { openPasswordDialog } from './PasswordDialog.tsx';
import { hrefOf } from '../navigation/route.ts';
import { MODIFIER } from './shortcuts.ts';
import { useAttaching } from './SignIn.tsx';
import { chooseTheme, useTheme } from '../ui/theme.ts';

const ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;

function ServiceNotes(): ReactNode {
  const services = usePoll('services.list', {}, 5000).data ?? [];
  const isAdmin = useRole('admin');
  const failed = services.filter(({ state }) => state === 'failed').slice(0, 2);
  return (
    <>
      {failed.map(({ id, error }) => (
        <a key={id} href={hrefOf('services', id)} title={error} data-tone="bad">
          <CircleAlert />
          {id} failed
        </a>
      ))}
      {services.some(({ id, state }) => id === SIMULATOR && state === 'running') && (
        <button
          type="button"
          data-tone="operator"
          disabled={!isAdmin}
          onClick={() => void removeExamples().catch(showFailure('Cannot remove the examples'))}
        >
          <FlaskConical />
          Simulated examples are running{isAdmin && <u>Remove</u>}
        </button>
      )}
    </>
  );
}

export function StatusBar(): ReactNode {
  const { status, remote, principal } = useConnection();
  const connected = status === 'connected';
  const other = useTheme() === 'dark' ? 'light' : 'dark';
  return (
    <footer className="status-bar">
      <span>
        <span className="dot" data-tone={connected ? 'good' : 'bad'} />
        <span>{connected ? 'Connected' : 'Not connected'}</span>
      </span>
      {desktop ? (
        <button
          type="button"
          title="Attach to a remote broker"
          data-tone={remote && 'accent'}
          onClick={() => useAttaching.setState(true)}
        >
          <Server />
          {remote ?? 'This computer'}
        </button>
      ) : (
        <span className="wide-only">{location.host}</span>
      )}
      <NodeNote />
      <ServiceNotes />
      <span className="grow" />
      <span className="zone">Times in {ZONE}</span>
      <button type="button" className="wide-only" onClick={() => usePalette.setState({ open: true })}>
        <Search />
        Search and commands <kbd>{MODIFIER}+K</kbd>
      </button>
      {principal && (!desktop || remote) && (
        <button
          type="button"
          aria-label="Change your password"
          title="Change your password"
          onClick={openPasswordDialog}
        >
          <KeyRound />
        </button>
      )}
      {principal && (!desktop || remote) && (
        <button
          type="button"
          title={`Signed in as ${principal.name}, ${principal.role}`}
          onClick={() => void signOut()}
        >
          <LogOut />
          {remote ? 'Detach' : 'Sign out'} {principal.name}
        </button>
      )}
      <button
        type="button"
        aria-label={`Use the ${other} theme`}
        title={`Use the ${other} theme`}
        onClick={() => chooseTheme(other)}
      >
        {other === 'dark' ? <Moon /> : <Sun />}
      </button>
    </footer>
  );
}
