/** The ways between the composer and the broker's stored subscriptions. */
import { NAME_RULE, isName, printXml, readDocument } from '../../broker/language/index.ts';
import { navigate } from '../app/route.ts';
import { call, change } from '../connection/calls.ts';
import { confirm } from '../ui/confirm.ts';
import { showFailure, toast } from '../ui/toast.ts';
import { newDraft, openDraft, useDraft } from './draft.ts';
import { element, setAttribute } from './edits.ts';
import { isError } from './problems.ts';

const storedIds = async (): Promise<string[]> => (await call('subscriptions.list', {})).map(({ id }) => id);

export function editSubscription(id: string): void {
  call('subscriptions.get', { id }).then(
    ({ xml }) => {
      // One that was stored over HTTP may have had its name only in the address.
      const root = readDocument(xml).document?.root;
      openDraft(root && !root.attributes.id ? printXml(setAttribute(root, [], 'id', id).root) : xml, id);
      navigate('composer');
    },
    showFailure(`Cannot open ${id}`),
  );
}

/** Opens the composer on an empty pattern, or on one event of `topic`. */
export function startPattern(topic?: string, when?: string): void {
  const name =
    topic
      ?.match(/[\p{L}\p{N}]+/gu)
      ?.join('-')
      .slice(0, 60) ?? 'my-pattern';
  const pattern = topic === undefined ? [] : [element('event', { topic, ...(when ? { when } : {}) })];
  storedIds().then((taken) => {
    newDraft(name, taken, ...pattern);
    navigate('composer');
  }, showFailure('Cannot start a pattern'));
}

/** Asks first if the save would overwrite another subscription, or drop what waits. */
async function mayReplace(id: string, text: string, own: boolean): Promise<boolean> {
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

/** Rejects with the broker's refusal. A new subscription stays off unless it is to be switched on. */
export async function saveDraft(switchOn: boolean): Promise<void> {
  const { text, root, stored } = useDraft.getState();
  const id = root.attributes.id?.trim() ?? '';
  if (!isName(id)) throw new Error(`The subscription needs a name. ${NAME_RULE}`);
  const exists = (await storedIds()).includes(id);
  if (exists && !(await mayReplace(id, text, stored === id))) return;
  const paused = switchOn ? false : exists ? undefined : true;
  const { state } = await change('subscriptions.put', { id, text, paused });
  useDraft.setState({ stored: id });
  if (switchOn) navigate('detection', id);
  else toast({ kind: 'done', title: `Saved ${id}`, text: state === 'paused' ? 'It is switched off.' : undefined });
}
