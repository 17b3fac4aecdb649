import type { Action, ActionMoment, Settings } from '../subscription.ts';
import type { Element } from '../syntax/element.ts';
import { topicFault } from '../topic.ts';
import { quote } from '../words.ts';
import { valueOf, type Checker } from './checker.ts';

const LIQUID = /\{\{[^]*?(?:\}\}|$)|\{%[^]*?(?:%\}|$)/g;
const CONTENT_TYPE = /^[\w.+-]+\/[\w.+-]+(?: *;[ -~]*)?$/;

/** Why this cannot follow an endpoint's address, as the rest of a sentence about it. */
export function pathFault(path: string): string | undefined {
  if (!/^(?:[/?]|$)/.test(path)) return "is added to the endpoint's address. Start it with / or ?";
  if (/[#\\\p{Cc}]/u.test(path)) return 'holds #, \\ or a control character. Percent-encode that';
  const leaves = /\/(?:\.|%2e){1,2} *(?:\/|$)/i.test(path.split('?')[0]!);
  return leaves ? "has . or .. as a part, which would leave the endpoint's address" : undefined;
}

/** Checks all but the Liquid itself, which the broker does. */
export function readAction(checker: Checker, element: Element, settings: Settings): Action {
  const { topic = '', path = '', endpoint = '', method = '', type } = settings as Record<string, string | undefined>;
  const common = { on: settings.on as ActionMoment, type, body: element.text ?? '' };
  const refuse = (attribute: string, message: string): void => checker.error(valueOf(element, attribute), message);
  if (type !== undefined && !CONTENT_TYPE.test(type))
    refuse('type', `${quote(type)} is not a content type. Write one such as application/json.`);
  if (element.tag === 'publish') {
    const fixed = topic.replace(LIQUID, 'x');
    const fault = topic && topicFault(fixed);
    const [slip, name] = /\{(\w+)\}/.exec(fixed) ?? [];
    if (fault) refuse('topic', `The topic ${fault}.`);
    else if (slip) refuse('topic', `Nothing fills in ${slip}. Write {{ ${name} }}.`);
    const qos = Number(settings.qos) as 0 | 1 | 2;
    return { ...common, kind: 'publish', topic, retain: settings.retain === true, qos };
  }
  const fault = pathFault(path.replace(/^\{%/, '/{%').replace(LIQUID, 'x'));
  if (fault) refuse('path', `The path ${fault}.`);
  if (method === 'GET' && common.body) refuse('method', 'A GET has no body. Remove the text, or use POST.');
  return { ...common, kind: 'call', endpoint, method, path };
}
