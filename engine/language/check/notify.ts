import type { Expression } from '../condition/expression.ts';
import type { AliasScope } from '../condition/parse.ts';
import { parseDuration } from '../duration.ts';
import type { Inhibit, Severity, Limit, Notify, Send, Settings } from '../subscription.ts';
import { isAction, type Element } from '../syntax/element.ts';
import { findTag } from '../vocabulary.ts';
import { closest, quote } from '../words.ts';
import { readAction } from './action.ts';
import { readAttributes } from './attributes.ts';
import { valueOf, type Checker } from './checker.ts';

function readLimit(checker: Checker, element: Element, settings: Settings): Limit | undefined {
  const { 'once-per': per, zone } = settings as { 'once-per'?: string; zone: string };
  if (per === undefined) return undefined;
  try {
    return { per: per.toLowerCase() === 'day' ? 'day' : parseDuration(per), zone };
  } catch {
    checker.error(
      valueOf(element, 'once-per'),
      `once-per cannot be ${quote(per)}. Write a duration such as 1h, or day.`,
    );
    return undefined;
  }
}

/** Only the broker knows the people, so all that can be doubted here is a name one slip away from a channel's. */
function checkRecipient(checker: Checker, element: Element, to: string): void {
  const { recipients } = checker.vocabulary;
  // Detection does not need the channel: a send waits in the outbox for it, and in a cluster it runs on the steward alone.
  if (recipients.some(({ name }) => name === to)) return;
  const likely = closest(
    to,
    recipients.map(({ name }) => name),
  );
  if (likely && to.length > 4 && Math.abs(likely.length - to.length) <= 1)
    checker.warn(
      valueOf(element, 'to'),
      `Unless ${quote(to)} is a recipient or a group, nothing will be sent. Did you mean ${likely}?`,
    );
}

function readSend(checker: Checker, element: Element, settings: Settings): Send | undefined {
  const { digest, ...send } = settings as unknown as Omit<Send, 'digest'> & { digest?: string };
  if (settings.to === undefined) return undefined;
  checkRecipient(checker, element, send.to);
  const timed = (['after', 'every'] as const).find((name) => send[name] !== undefined);
  if (timed && send.to.startsWith('offer:'))
    checker.error({ element, attribute: timed }, `Nobody acknowledges a match for an offer. Remove ${timed}.`);
  try {
    return digest === undefined
      ? send
      : { ...send, digest: digest.toLowerCase() === 'off' ? 0 : parseDuration(digest) };
  } catch {
    checker.error(
      valueOf(element, 'digest'),
      `digest cannot be ${quote(digest!)}. Write a duration such as 1h, or off.`,
    );
    return undefined;
  }
}

function addChild(checker: Checker, notify: Notify, element: Element, scope: AliasScope): void {
  const tag = checker.tagOf(element, 'notify');
  if (!tag) return;
  // An <inhibit> reads a finished match, which has no aliases.
  const settings = readAttributes(checker, element, tag, tag.name === 'inhibit' ? {} : scope);
  const [inner] = element.children;
  if (inner)
    checker.error(
      { element: inner },
      `<${tag.name}> holds no tags. ${isAction(tag.name) ? 'Put a body that has some inside <![CDATA[ and ]]>' : 'Move this one out of it'}.`,
    );
  if (tag.name === 'field') {
    const { name, value } = settings as { name?: string; value: Expression };
    if (name === undefined) return;
    if (notify.fields.some((field) => field.name === name)) {
      checker.error(valueOf(element, 'name'), `There are two fields named ${quote(name)}. Rename one.`);
    }
    notify.fields.push({ name, value });
  } else if (tag.name === 'limit') {
    if (notify.limit) checker.error({ element }, 'A <notify> has one <limit>. Remove this one.');
    notify.limit = readLimit(checker, element, settings);
  } else if (tag.name === 'inhibit') {
    if (settings.by !== undefined) notify.inhibits.push(settings as unknown as Inhibit);
  } else if (isAction(tag.name)) {
    notify.actions.push(readAction(checker, element, settings));
  } else if (tag.name === 'send') {
    const send = readSend(checker, element, settings);
    if (send) notify.sends.push(send);
  } else notify.extras.push({ tag: tag.name, service: tag.service ?? '', settings });
}

export function buildNotify(checker: Checker, element: Element, id: string, scope: AliasScope): Notify {
  const { vocabulary } = checker;
  const settings = readAttributes(checker, element, findTag(vocabulary, 'notify')!, scope);
  const written = settings.mode as string | undefined;
  const mode =
    written === undefined ? undefined : checker.choose(vocabulary.modes, written, 'mode', valueOf(element, 'mode'));
  const notify: Notify = {
    mode: mode?.name ?? '',
    topic: (settings.topic as string | undefined) ?? `matches/${id}`,
    when: settings.when as Expression | undefined,
    ttl: settings.ttl as number | undefined,
    cleared: settings.cleared === true,
    shares: settings.share === 'fields',
    severity: settings.severity as Severity | undefined,
    title: settings.title as string | undefined,
    inhibits: [],
    fields: [],
    sends: [],
    actions: [],
    extras: [],
  };
  for (const child of element.children) addChild(checker, notify, child, scope);
  return notify;
}
