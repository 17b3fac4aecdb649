/** All that the mouse does on the canvas, by keys and through the clipboard. */
import { useEffect, type KeyboardEvent } from 'react';
import { elementAt, printXml, readDocument, type Vocabulary } from '../../engine/language/index.ts';
import { toast } from '../ui/toast.ts';
import { addAtSelection, editTree, select, selectedNode, useDraft } from './draft.ts';
import { insert, isPattern, remove, shift, type Path } from './edits.ts';

/** After an edit the selected node may be another element, which is there once the canvas has been drawn. */
export function focusSelected(): void {
  const focus = (): void =>
    (
      document.querySelector<HTMLElement>('.canvas [aria-pressed="true"]') ??
      document.querySelector<HTMLElement>('.canvas')
    )?.focus({ preventScroll: true });
  requestAnimationFrame(() => requestAnimationFrame(focus));
}

export function duplicate(path: Path, vocabulary: Vocabulary): void {
  editTree((root) => insert(root, { path, side: 'after' }, elementAt(root, path)!, vocabulary));
}

export function onNodeKey(event: KeyboardEvent<HTMLElement>, path: Path, vocabulary: Vocabulary): void {
  const { key, shiftKey, ctrlKey, metaKey } = event;
  const by = ({ ArrowLeft: -1, ArrowRight: 1 } as const)[key];
  const parent = path.slice(0, -1);
  const toward = by ? [...parent, path.at(-1)! + by] : { ArrowUp: parent, ArrowDown: [...path, 0] }[key];
  const control =
    key === 'Enter' &&
    !ctrlKey &&
    !metaKey &&
    document.querySelector<HTMLElement>('.attribute-form :is(input, select, button)');
  if (control) return (event.preventDefault(), control.focus());
  if (key === 'Delete' || key === 'Backspace') editTree((root) => remove(root, path));
  else if (key === 'd' && (ctrlKey || metaKey)) duplicate(path, vocabulary);
  else if (by && shiftKey) editTree((root) => shift(root, path, by));
  else if (toward) {
    const target = toward.length ? elementAt(useDraft.getState().root, toward) : undefined;
    if (target && isPattern(target)) select(toward);
    document.querySelector<HTMLElement>(`.canvas [data-path="${toward.join('.')}"]`)?.focus({ preventScroll: true });
    return event.preventDefault();
  } else return;
  event.preventDefault();
  focusSelected();
}

function paste(text: string, vocabulary: Vocabulary): void {
  const { document, problem } = readDocument(text);
  const pattern = document?.root.children.find(isPattern);
  if (pattern) addAtSelection(pattern, vocabulary);
  else
    toast({
      kind: 'failure',
      title: 'Nothing was pasted',
      text: problem?.message ?? 'The clipboard holds no pattern.',
    });
}

/** A node is copied as XML, so it can be pasted in another draft, another window or a text. */
export function useClipboard(vocabulary: Vocabulary): void {
  useEffect(() => {
    function listener(event: ClipboardEvent): void {
      if (!document.activeElement?.closest('.canvas') || !event.clipboardData) return;
      const chosen = selectedNode();
      if (event.type === 'paste') paste(event.clipboardData.getData('text/plain'), vocabulary);
      else if (!chosen) return;
      else event.clipboardData.setData('text/plain', printXml(chosen.node));
      if (event.type === 'cut') editTree((root) => remove(root, chosen!.path));
      event.preventDefault();
      focusSelected();
    }
    const listening = new AbortController();
    for (const type of ['copy', 'cut', 'paste'] as const) document.addEventListener(type, listener, listening);
    return () => listening.abort();
  }, [vocabulary]);
}
