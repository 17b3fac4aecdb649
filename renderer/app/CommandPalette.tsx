import { Command as List } from 'cmdk';
import { useEffect, useState, type ReactNode } from 'react';
import { flushSync } from 'react-dom';
import { usePoll } from '../connection/calls.ts';
import { showTopic } from '../sources/choices.ts';
import { useModal } from '../ui/Dialog.tsx';
import { offeredCommands, usePalette, type Command } from '../navigation/commands.ts';
import { globalCommands } from './global-commands.ts';
import { navigate } from '../navigation/route.ts';

const MOST_FOUND = 8;

const close = (): void => usePalette.setState({ open: false });

export function CommandPalette(): ReactNode {
  const dialog = useModal();
  const [search, setSearch] = useState('');
  // The dialog would give the focus to the list's frame, which comes first.
  useEffect(() => dialog.current!.querySelector('input')!.focus(), [dialog]);
  const topics = usePoll('topics.list', { search, limit: MOST_FOUND }, Infinity).data ?? [];
  const subscriptions = usePoll('subscriptions.list', {}, Infinity).data ?? [];
  const services = usePoll('services.list', {}, Infinity).data ?? [];
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const fitting = (commands: Command[]): Command[] =>
    commands.filter(({ title }) => words.every((word) => title.toLowerCase().includes(word)));
  const places = (names: string[], open: (name: string) => void): Command[] =>
    words.length ? fitting(names.map((id) => ({ id, title: id, run: () => open(id) }))).slice(0, MOST_FOUND) : [];
  const groups = {
    'In this view': fitting(offeredCommands()),
    Commands: fitting(globalCommands()),
    Subscriptions: places(
      subscriptions.map(({ id }) => id),
      (id) => navigate('detection', id),
    ),
    Topics: places(
      topics.map(({ topic }) => topic),
      showTopic,
    ),
    Services: places(
      services.map(({ id }) => id),
      (id) => navigate('services', id),
    ),
  };
  return (
    <dialog
      ref={dialog}
      className="dialog commands"
      aria-label="Command palette"
      onClose={close}
      onClick={({ target }) => target === dialog.current && close()}
    >
      <List label="Search and commands" shouldFilter={false} loop>
        <List.Input
          placeholder="A command, a topic, a subscription or a service"
          value={search}
          onValueChange={setSearch}
        />
        <List.List tabIndex={0}>
          {Object.entries(groups)
            .filter(([, commands]) => commands.length)
            .map(([heading, commands]) => (
              <List.Group key={heading} heading={heading}>
                {commands.map((command) => (
                  <List.Item
                    key={command.id}
                    value={`${heading} ${command.id}`}
                    onSelect={() => {
                      // The focus goes back first, since the command may move it or act on it.
                      flushSync(close);
                      command.run();
                    }}
                  >
                    <span className="grow clip">{command.title}</span>
                    {command.shortcut && <kbd>{command.shortcut}</kbd>}
                  </List.Item>
                ))}
              </List.Group>
            ))}
        </List.List>
        <List.Empty>Nothing has that in its name.</List.Empty>
      </List>
    </dialog>
  );
}
