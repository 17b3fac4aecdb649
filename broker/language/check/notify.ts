import type { Expression } from '../condition/expression.ts';
import type { AliasScope } from '../condition/parse.ts';
import { parseDuration } from '../duration.ts';
import type { Limit, Notify, Settings } from '../subscription.ts';
import type { Element } from '../syntax/element.ts';
import { findTag } from '../vocabulary.ts';
import { quote, suggest } from '../words.ts';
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

/** An unknown recipient is only doubtful: a file is often checked or backtested away from the broker that knows them. */
function checkRecipient(checker: Checker, element: Element, to: string): void {
  const { recipients } = checker.vocabulary;
  const found = recipients.find(({ name }) => name === to);
  const names = recipients.map(({ name }) => name);
  if (found) checker.use(found, `Sending to ${quote(to)}`, valueOf(element, 'to'));
  else
    checker.warn(
      valueOf(element, 'to'),
      `There is no recipient ${quote(to)}, so nothing will be sent. ${suggest(to, names)}`,
    );
}

function addChild(checker: Checker, notify: Notify, element: Element, scope: AliasScope): void {
  const tag = checker.tagOf(element, 'notify');
  if (!tag) return;
  const settings = readAttributes(checker, element, tag, scope);
  const [inner] = element.children;
  if (inner) checker.error({ element: inner }, `<${tag.name}> holds no tags. Move this one out of it.`);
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
  } else if (tag.name === 'send') {
    const { to, template } = settings as { to?: string; template?: string };
    if (to === undefined) return;
    checkRecipient(checker, element, to);
    notify.sends.push({ to, template });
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
    fields: [],
    sends: [],
    extras: [],
  };
  for (const child of element.children) addChild(checker, notify, child, scope);
  return notify;
}
