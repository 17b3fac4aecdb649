import { useEffect, useId } from 'react';
import { create } from 'zustand';

export interface Command {
  id: string;
  title: string;
  /** Only shown, as in `Ctrl+S`. Whoever offers the command listens for its keys. */
  shortcut?: string;
  run(): void;
}

const offered = new Map<string, Command[]>();

export const usePalette = create(() => ({ open: false }));

export const offeredCommands = (): Command[] => [...offered.values()].flat();

/** Offers these in the command palette for as long as the component is mounted. */
export function useCommands(commands: Command[]): void {
  const owner = useId();
  useEffect(() => {
    offered.set(owner, commands);
    return () => void offered.delete(owner);
  });
}
