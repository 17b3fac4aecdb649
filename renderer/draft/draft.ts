/** The subscription being written. Its text is the one truth: the canvas and the forms read it and print it anew. */
import { create } from 'zustand';
import { createJSONStorage, persist } from 'zustand/middleware';
import {
  MAX_DOCUMENT_LENGTH,
  elementAt,
  printXml,
  readDocument,
  type Element,
  type Vocabulary,
} from '../../engine/language/index.ts';
import { withCommentsOf } from './comments.ts';
import { tabStorage } from './tab-storage.ts';
import { element, insert, isPattern, type Edited, type Path } from './edits.ts';

const MAX_UNDO = 200;
/** How many characters of the undo history a reload keeps. */
const KEPT_HISTORY = 200_000;
/** Keystrokes in one place with no longer pause than this are undone together. */
const TYPING_PAUSE = 1000;

export interface Version {
  text: string;
  /** The id of the stored subscription that it was opened from, or last saved as. */
  stored?: string;
  /** The revision that that one then had. */
  revision?: number;
  /** Its tests, once they have been edited, and the revision of the stored ones that those began from. */
  tests?: { text: string; opened: string | null } | undefined;
}

interface Draft extends Version {
  /** The tree of the last text that could be read. */
  root: Element;
  readable: boolean;
  selected?: Path;
  /** The shorthand as it is being typed, which may be unreadable or print another way. It stands while the tree is `of`. */
  shorthand?: { text: string; fault: string | undefined; of: Element; from: Element } | undefined;
  past: Version[];
  future: Version[];
}

const FIRST = element('subscription', { id: 'my-pattern' });

function newest(past: Version[]): Version[] {
  let length = 0;
  return past.slice(
    past.findLastIndex(({ text, tests }) => (length += text.length + (tests?.text.length ?? 0)) > KEPT_HISTORY) + 1,
  );
}

const versionOf = ({ text, stored, revision, tests }: Version): Version => ({ text, stored, revision, tests });

function treeOf(text: string, lastRoot: Element): Pick<Draft, 'root' | 'readable'> {
  const root = readDocument(text).document?.root;
  return { root: root ?? lastRoot, readable: root !== undefined };
}

export const useDraft = create<Draft>()(
  persist((): Draft => ({ text: printXml(FIRST), root: FIRST, readable: true, past: [], future: [] }), {
    name: 'tocsin.draft',
    storage: createJSONStorage(() => tabStorage),
    // A text past the limit cannot be saved to the broker either, and might not fit in the browser's storage.
    partialize: (draft) => ({
      ...versionOf(draft),
      text: draft.text.slice(0, MAX_DOCUMENT_LENGTH + 1),
      past: newest(draft.past),
    }),
    merge(kept, draft) {
      const { text, past = [] } = (kept ?? {}) as Partial<Draft>;
      return typeof text === 'string'
        ? { ...draft, ...versionOf(kept as Version), past, selected: [0], ...treeOf(text, draft.root) }
        : draft;
    },
  }),
);

let typing: { place?: string; at: number } = { at: 0 };

function commit(next: Partial<Draft> & Version, place?: string): void {
  const draft = useDraft.getState();
  const { text, tests, root, past } = draft;
  const goesOn = place !== undefined && place === typing.place && performance.now() - typing.at < TYPING_PAUSE;
  typing = { place, at: performance.now() };
  if (next.text === text && { ...draft, ...next }.tests === tests) return void useDraft.setState(next);
  const history = goesOn ? past : [...past, versionOf(draft)].slice(-MAX_UNDO);
  useDraft.setState({ ...next, ...treeOf(next.text, root), past: history, future: [] });
}

export function typeText(text: string): void {
  commit({ text }, 'editor');
}

export const typedShorthandOf = ({ shorthand, root }: Draft): Draft['shorthand'] =>
  shorthand?.of === root ? shorthand : undefined;

/** While there is one, the draft is not what the shorthand shows. */
export const typoOf = (draft: Draft): string | undefined => typedShorthandOf(draft)?.fault;

export function typeShorthand(text: string): void {
  const { document, problem } = readDocument(text);
  // Comments come from the tree as it was before the typing, since a node may be gone for a keystroke or two.
  const from = typedShorthandOf(useDraft.getState())?.from ?? useDraft.getState().root;
  if (document) editTree(() => ({ root: withCommentsOf(from, document.root) }), 'shorthand');
  const fault = problem && `Column ${problem.column}: ${problem.message}`;
  useDraft.setState(({ root }) => ({ shorthand: { text, fault, of: root, from } }));
}

/** The draft becomes this edit of a later revision of its subscription. */
export function goOnFrom(text: string, revision: number): void {
  commit({ text, revision });
}

export function typeTests(tests: Version['tests']): void {
  commit({ text: useDraft.getState().text, tests }, 'tests');
}

/** `place` names the form control being typed in, if any. Text that cannot be read is never overwritten. */
export function editTree(change: (root: Element) => Edited, place?: string): void {
  const draft = useDraft.getState();
  if (!draft.readable) return;
  const { root, selected = draft.selected } = change(draft.root);
  commit({ text: printXml(root), selected }, place);
}

export function select(selected: Path | undefined): void {
  useDraft.setState({ selected });
}

/** The selected element, if it is a node of the pattern. */
export function selectedNode(): { node: Element; path: Path } | undefined {
  const { root, selected: path = [] } = useDraft.getState();
  const node = path.length ? elementAt(root, path) : undefined;
  return node && isPattern(root.children[path[0]!]!) ? { node, path } : undefined;
}

/** What a click in the palette, or a paste, does: as if it were dropped on the selected node. */
export function addAtSelection(added: Element, vocabulary: Vocabulary): void {
  editTree((root) => insert(root, { path: selectedNode()?.path ?? [], side: 'on' }, added, vocabulary));
}

/** Puts another subscription in the composer. Undo brings back the draft that was there. */
export function openDraft(text: string, from?: { id: string; revision: number }, tests?: string): void {
  commit({
    text,
    stored: from?.id,
    revision: from?.revision,
    tests: tests ? { text: tests, opened: null } : undefined,
    selected: [0],
  });
}

/** One that another tab has left. Undo brings back the draft that was here. */
export function takeOver(left: Version): void {
  commit({ ...versionOf(left), selected: [0] });
}

/** The steps that led to this save move on with it, or a save after an undo would conflict with the user's own. */
export function markSaved(saved: { id: string; revision: number }): void {
  const { stored, revision, past, future } = useDraft.getState();
  const moveOn = (version: Version): Version =>
    version.stored === saved.id && stored === saved.id && version.revision === revision
      ? { ...version, revision: saved.revision }
      : version;
  useDraft.setState({ stored: saved.id, revision: saved.revision, past: past.map(moveOn), future: future.map(moveOn) });
}

function travel(from: 'past' | 'future', to: 'past' | 'future'): void {
  const draft = useDraft.getState();
  const version = draft[from].at(-1);
  if (!version) return;
  typing = { at: 0 };
  useDraft.setState({
    ...versionOf(version),
    ...treeOf(version.text, draft.root),
    [from]: draft[from].slice(0, -1),
    [to]: [...draft[to], versionOf(draft)],
  });
}

export const undo = (): void => travel('past', 'future');
export const redo = (): void => travel('future', 'past');
