import { useEffect } from 'react';
import { desktop } from '../connection/transports.ts';
import { runCommand } from './global-commands.ts';

export const MODIFIER = navigator.platform.startsWith('Mac') ? 'Cmd' : 'Ctrl';

/** How long after `g` the key of a view may come. */
const CHORD = 1500;

const isTyping = (target: EventTarget | null): boolean =>
  target instanceof Element && target.closest('input, textarea, select, .monaco-editor, dialog') !== null;

/** The keys that work in every view, and the commands of the desktop app's menu. */
export function useShortcuts(): void {
  useEffect(() => {
    let began = -Infinity;
    function onKeyDown(event: KeyboardEvent): void {
      const key = event.key?.toLowerCase();
      const modified = event.ctrlKey || event.metaKey;
      const chorded = event.timeStamp - began < CHORD;
      began = -Infinity;
      if (modified && key === 'k' && !event.shiftKey) runCommand('palette');
      else if (modified || event.altKey || isTyping(event.target)) return;
      else if (chorded) runCommand(`go ${key}`);
      else if (key === 'g') began = event.timeStamp;
      else if (key === '?') runCommand('palette');
      else if (key === '/') document.querySelector<HTMLElement>('main input[type="search"]')?.focus();
      else return;
      event.preventDefault();
      event.stopPropagation();
    }
    function onMessage({ source, data }: MessageEvent<[string, string]>): void {
      if (source === window && Array.isArray(data) && data[0] === desktop?.commandMessage) runCommand(data[1]);
    }
    const controller = new AbortController();
    // Before Monaco, which takes Ctrl+K for the start of a chord of its own.
    window.addEventListener('keydown', onKeyDown, { capture: true, signal: controller.signal });
    window.addEventListener('message', onMessage, { signal: controller.signal });
    return () => controller.abort();
  }, []);
}
