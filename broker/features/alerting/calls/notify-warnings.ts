import { TextError, closest, isAction, locateProblem, quote, readDocument } from '../../../../sdk/internal.ts';
import type { Element, Principal, Problem } from '../../../../sdk/internal.ts';
import { isVisible } from '../../../kernel/interact/subscription-rights.ts';
import type { Kernel } from '../../../kernel/kernel.ts';
import { jsonFaultOf } from '../../../kernel/notify/action-text.ts';
import { OWN, raisesAlarm } from '../alarms/alarm.ts';
import { VARIABLES, unknownVariables } from './liquid-warnings.ts';

type Parts = Pick<Kernel, 'authenticator' | 'subscriptions'>;

/** One that is hidden from the caller is as if it were not there. */
function inhibitWarnings({ subscriptions, authenticator }: Parts, by: string, { name }: Principal): string[] {
  const rights = authenticator.rightsOf(name);
  const visible = subscriptions.all().filter((entry) => isVisible(entry, rights));
  const ids = visible.map(({ stored }) => stored.id);
  if (!ids.includes(by)) {
    const likely = closest(by, ids);
    return [
      `There is no subscription ${quote(by)}, so it inhibits nothing.${likely ? ` Did you mean ${quote(likely)}?` : ''}`,
    ];
  }
  const other = visible[ids.indexOf(by)]!.subscription;
  return !other || other.notify.some((notify) => raisesAlarm(other, notify))
    ? []
    : [`The subscription ${by} raises no alarm, so it inhibits nothing. Give its <notify> a severity.`];
}

/** What in a subscription's titles, inhibits and actions is allowed, and would go wrong in silence. */
export function notifyWarnings(parts: Parts, text: string, principal: Principal): Problem[] {
  const { document } = readDocument(text);
  if (!document) return [];
  function warn(element: Element, attribute: string | undefined, find: (source: string) => string[]): Problem[] {
    const source = attribute ? element.attributes[attribute] : element.text;
    let messages: string[];
    try {
      messages = source?.trim() ? find(source) : [];
    } catch (error) {
      if (!(error instanceof TextError)) throw error;
      // In an action it is an error, which the check has told of.
      messages = attribute === 'title' ? [`The Liquid is wrong, so the plain title is used: ${error.message}.`] : [];
    }
    return messages.map((message) => ({
      ...locateProblem(document!, { element, attribute }, message),
      severity: 'warning',
    }));
  }
  const isElsewhere = (by: string): boolean => by !== OWN && by !== document.root.attributes.id?.trim();

  return document.root.children
    .filter(({ tag }) => tag === 'notify')
    .flatMap((notify) => {
      const fields = notify.children.flatMap(({ tag, attributes }) =>
        tag === 'field' ? (attributes.name?.trim() ?? []) : [],
      );
      const variables = (source: string): string[] => unknownVariables(source, VARIABLES.action, fields);
      const ofChild = (child: Element): Problem[] => {
        if (child.tag === 'inhibit')
          return warn(child, 'by', (by) =>
            isElsewhere(by.trim()) ? inhibitWarnings(parts, by.trim(), principal) : [],
          );
        if (!isAction(child.tag)) return [];
        return [
          ...warn(child, child.tag === 'call' ? 'path' : 'topic', variables),
          ...warn(child, undefined, variables),
          ...warn(child, undefined, (body) => {
            const fault = jsonFaultOf(body, child.attributes.type);
            return fault ? [`The body is not valid JSON once it is filled in: ${fault}.`] : [];
          }),
        ];
      };
      return [
        ...warn(notify, 'title', (title) => unknownVariables(title, VARIABLES.title, fields)),
        ...notify.children.flatMap(ofChild),
      ];
    });
}
