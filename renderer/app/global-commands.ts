import { startPattern } from '../draft/actions.ts';
import { hasRole, signOut, useConnection } from '../connection/connection.ts';
import { desktop } from '../connection/transports.ts';
import { openPublishing } from '../sources/PublishDialog.tsx';
import { usePalette, type Command } from '../navigation/commands.ts';
import { openPasswordDialog } from './PasswordDialog.tsx';
import { navigate } from '../navigation/route.ts';
import { useAttaching } from './SignIn.tsx';
import { chooseTheme, useTheme } from '../ui/theme.ts';
import { VIEW_NAMES } from '../navigation/view-names.ts';

/** What can be done from any view. The desktop app's menu names these by their ids. */
export function globalCommands(): Command[] {
  const { principal, remote } = useConnection.getState();
  const other = useTheme.getState() === 'dark' ? 'light' : 'dark';
  const commands: (Command | false)[] = [
    ...VIEW_NAMES.map(
      ({ name, title, key, role }) =>
        hasRole(principal, role) && {
          id: `go ${key}`,
          title: `Go to ${title}`,
          shortcut: `G ${key.toUpperCase()}`,
          run: () => navigate(name),
        },
    ),
    hasRole(principal, 'analyst') && { id: 'new-pattern', title: 'Draw a new pattern', run: () => startPattern() },
    { id: 'wall', title: 'Open the wall board', run: () => navigate('wall') },
    { id: 'publish', title: 'Publish an event…', run: () => openPublishing() },
    { id: 'theme', title: `Use the ${other} theme`, run: () => chooseTheme(other) },
    !!desktop && { id: 'attach', title: 'Attach to a remote broker…', run: () => useAttaching.setState(true) },
    (!desktop || !!remote) && { id: 'password', title: 'Change your password…', run: openPasswordDialog },
    (!desktop || !!remote) && {
      id: 'sign-out',
      title: remote ? 'Use this computer’s broker' : 'Sign out',
      run: () => void signOut(),
    },
  ];
  return commands.filter((command) => command !== false);
}

export function runCommand(id: string): void {
  if (id === 'palette') usePalette.setState({ open: true });
  globalCommands()
    .find((command) => command.id === id)
    ?.run();
}
