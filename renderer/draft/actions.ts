/** The ways into the composer, and between it and the broker's stored subscriptions. */
import { create } from 'zustand';
import type { EventDetail, Output } from '../../sdk/api/index.ts';
import { NAME_RULE, isName, isXml, printXml, readDocument, type Element } from '../../engine/language/index.ts';
import { navigate } from '../navigation/route.ts';
import { call, change } from '../connection/calls.ts';
import { confirm } from '../ui/confirm.ts';
import { saveOrAsk, type Comparison } from '../ui/conflict.ts';
import { downloadText } from '../ui/download.ts';
import type { Range } from '../ui/range.ts';
import { showFailure } from '../ui/toast.ts';
import { tryOnFile, tryOnHistory, useSource } from './backtest-source.ts';
import { goOnFrom, markSaved, openDraft, typoOf, useDraft } from './draft.ts';
import { element, isPattern, setAttribute } from './edits.ts';
import { readText } from '../files/upload.ts';
import { isError } from './problems.ts';
import { patternLike, patternOn } from './infer.ts';
import { saveTests } from './tests.ts';
import type { Recipe } from './recipes.ts';

const MAX_EXAMPLES = 1000;
const MAX_TOPICS = 20;

/** By id. */
export const storedRevisions = async (): Promise<Map<string, number>> =>
  new Map((await call('subscriptions.list', {})).map(({ id, revision }) => [id, revision]));

const nameFrom = (text: string): string =>
  text
    .match(/[\p{L}\p{N}]+/gu)
    ?.join('-')
    .slice(0, 60) ?? 'my-pattern';
export const nameOfFile = ({ name }: File): string => nameFrom(name.replace(/\.\w+$/, ''));

/** As XML that has a name. One that was stored over HTTP may have had it only in the address. */
export function named(text: string, id: string): string {
  const root = readDocument(text).document?.root;
  if (!root || (root.attributes.id && isXml(text))) return text;
  return printXml(setAttribute(root, [], 'id', root.attributes.id ?? id).root);
}

/** Opens a new draft, under a name like `wanted` that no stored subscription has. */
async function begin(
  wanted: string,
  root: Element,
  { tests, range }: { tests?: string; range?: Range } = {},
): Promise<void> {
  const taken = await storedRevisions();
  let id = wanted;
  for (let count = 2; taken.has(id); count++) id = `${wanted}-${count}`;
  openDraft(printXml(setAttribute(root, [], 'id', id).root), undefined, tests);
  if (range) navigate('composer', { ...range });
  else navigate('composer');
}

/** Opens a stored subscription, or an earlier text of it. */
export function editSubscription(id: string, earlier?: string): void {
  call('subscriptions.get', { id }).then(
    ({ xml, revision }) => {
      if (useSource.getState().file?.madeUp) tryOnHistory();
      openDraft(named(earlier ?? xml, id), { id, revision });
      navigate('composer');
    },
    showFailure(`Cannot open ${id}`),
  );
}

/** Opens the composer on an empty pattern, or on one event of `topic`. */
export function startPattern(topic?: string, when?: string): void {
  if (topic !== undefined || useSource.getState().file?.madeUp) tryOnHistory();
  const pattern = topic === undefined ? [] : [element('event', { topic, ...(when ? { when } : {}) })];
  begin(nameFrom(topic ?? ''), element('subscription', {}, pattern)).catch(showFailure('Cannot start a pattern'));
}

/** Opens the composer on a rule that was drawn on a chart, and tries it on the same part of history. */
export function startFromChart(name: string, subscription: Element, range: Range): void {
  tryOnHistory();
  begin(nameFrom(name), subscription, { range }).catch(showFailure('Cannot start a pattern'));
}

/** Opens the composer on a pattern that these events match. */
export function startPatternLike(events: EventDetail[]): void {
  if (!events.length) return startPattern();
  const examples = events.slice(0, MAX_EXAMPLES);
  const topics = [...new Set(examples.map(({ topic }) => topic))].slice(0, MAX_TOPICS);
  tryOnHistory();
  call('fields.list', { topics })
    .then((usual) => {
      const root = patternLike(examples, new Map(usual.map(({ topic, fields }) => [topic, fields])));
      return begin(nameFrom(`like ${topics[0]}`), root);
    })
    .catch(showFailure('Cannot start a pattern'));
}

const hasPattern = (): boolean => useDraft.getState().root.children.some(isPattern);

/** Backtests the draft on a file. If the draft is still empty once that has been read, it gets a first pattern. */
export function openDataFile(file: File): void {
  tryOnFile(file, {
    whenRead(id, { topics: [busiest] }) {
      if (!busiest || hasPattern()) return;
      call('fields.list', { file: id, topics: [busiest.topic] })
        .then(([found]) =>
          hasPattern() ? undefined : begin(nameOfFile(file), patternOn(busiest.topic, found!.fields)),
        )
        .catch(showFailure('Cannot start a pattern'));
    },
  });
}

/** Opens the composer with this file as the backtest's data, and a first pattern on its busiest topic. */
export function startFromFile(file: File): void {
  begin(nameOfFile(file), element('subscription')).then(
    () => openDataFile(file),
    showFailure(`Cannot open ${file.name}`),
  );
}

export async function startRecipe({ xml, events, format, tables, tests }: Recipe): Promise<void> {
  const stored = (await call('tables.list', {})).map(({ name }) => name);
  for (const table of tables)
    if (!stored.includes(table.name)) await change('tables.import', { ...table, ifRevision: null });
  const { root } = readDocument(xml).document!;
  await begin(root.attributes.id!, root, { tests });
  tryOnFile(new File([events], `made-up.${format}`), { madeUp: true });
}

/** The Sigma rules from which the composer offers to make a draft. */
export const useSigmaFiles = create<{ files?: File[] }>(() => ({}));

const isYaml = ({ name }: File): boolean => /\.ya?ml$/i.test(name);

/** Opens a file of XML or shorthand as the draft, or offers the Sigma rules in some files. */
export function importDraft(...files: [File, ...File[]]): void {
  const [file] = files;
  if (files.every(isYaml)) return useSigmaFiles.setState({ files });
  if (files.length > 1)
    return showFailure('Cannot import these')(new Error('Choose one subscription, or files of Sigma rules.'));
  readText(file).then((text) => openDraft(named(text, nameOfFile(file))), showFailure(`Cannot import ${file.name}`));
}

export function exportDraft(): void {
  const { text, root } = useDraft.getState();
  downloadText(`${root.attributes.id ?? 'draft'}.xml`, text, 'application/xml');
}

/** A dropped file may be a subscription, Sigma rules, or events. */
export function openDropped(file: File): void {
  if (isYaml(file)) return importDraft(file);
  file
    .slice(0, 4096)
    .text()
    // UTF-16 has a NUL beside each of these letters.
    .then((head) =>
      (/^[^<]{0,9}(?:<[?!][^]*?>\s*)*<subscription\b/i.test(head.replaceAll('\0', '')) ? importDraft : openDataFile)(
        file,
      ),
    )
    .catch(showFailure(`Cannot open ${file.name}`));
}

async function compareWithStored(id: string, opened: number, mine: Element): Promise<Comparison> {
  const [versions, { merge }] = await Promise.all([call('versions.list', { id }), import('../ui/merge.ts')]);
  const [base, theirs] = [versions.find(({ revision }) => revision === opened)!, versions[0]!].map(
    ({ xml }) => readDocument(named(xml, id)).document!.root,
  ) as [Element, Element];
  const { merged, clashes } = merge(base, mine, theirs, ({ tag }) => tag);
  return {
    ...{ before: printXml(base), after: printXml(theirs) },
    clashes: clashes.map(
      ([tag, part, name]) => `${name ?? (part === 'children' ? 'a node' : `the ${part}`)} in <${tag}>`,
    ),
    merge: () => goOnFrom(printXml(merged), versions[0]!.revision),
  };
}

/** Asks first if storing this text would overwrite another subscription, or drop what waits. */
export async function mayReplace(id: string, text: string, own: boolean): Promise<boolean> {
  const { problems, drops } = await call('subscriptions.check', { id, text });
  // The broker will refuse it, and says why better than a question would.
  if (problems.some(isError)) return true;
  if (own && !drops.length) return true;
  return confirm({
    title: `Replace ${id}?`,
    text: own ? 'This change drops what waits in it:' : 'A subscription of this name is stored already.',
    items: drops,
    action: 'Replace',
  });
}

/**
 * Rejects with the broker's refusal, and gives nothing if the user thought better of it. A new subscription stays off unless
 * it is to be switched on.
 */
export async function saveDraft(
  switchOn: boolean,
  past?: { from: string; signal: AbortSignal },
): Promise<Output<'subscriptions.put'> | undefined> {
  const { text, root, stored, revision } = useDraft.getState();
  const typo = typoOf(useDraft.getState());
  if (typo) throw new Error(`The shorthand cannot be read. ${typo}`);
  const id = root.attributes.id?.trim() ?? '';
  if (!isName(id)) throw new Error(`The subscription needs a name. ${NAME_RULE}`);
  const present = (await storedRevisions()).get(id);
  const own = stored === id ? revision : undefined;
  if (present !== undefined && !(await mayReplace(id, text, own !== undefined))) return undefined;
  const saved = await saveOrAsk({
    what: `the subscription ${id}`,
    opened: own ?? present ?? null,
    send(ifRevision) {
      const paused = switchOn ? false : ifRevision === null ? true : undefined;
      return change('subscriptions.put', { id, text, paused, ifRevision, from: past?.from }, past?.signal);
    },
    reload: () => editSubscription(id),
    compare: own === undefined ? undefined : () => compareWithStored(id, own, root),
  });
  if (!saved) return undefined;
  markSaved(saved);
  await saveTests(id, stored);
  return saved;
}
