import { closest, locateProblem, quote, readDocument, type Principal, type Problem } from '../../../../sdk/internal.ts';
import type { Alerting } from '../outbox/alerting.ts';
import { offerNamed } from '../outbox/audience.ts';

/** What a subscription's `<send>` name that the business does not have. Only warnings, since it may be added later. */
export function sendWarnings({ businesses, channels }: Alerting, text: string, principal: Principal): Problem[] {
  const { document } = readDocument(text);
  const sends = document?.root.children.flatMap(({ children }) => children).filter(({ tag }) => tag === 'send') ?? [];
  return sends.flatMap((element) => {
    const { to = '', template, business: named } = element.attributes;
    const business =
      named !== undefined && principal.role === 'admin' ? businesses.find(named.trim()) : businesses.of(principal.name);
    if (!business) return [];
    const { recipients, groups, rotas, templates } = business;
    const warn = (attribute: string, message: string, known: Iterable<string> = []): Problem => {
      const value = element.attributes[attribute]!;
      const likely = closest(value, known);
      const target = { element, attribute, inValue: { start: 0, end: value.length } };
      return {
        ...locateProblem(document!, target, likely ? `${message} Did you mean ${quote(likely)}?` : message),
        severity: 'warning',
      };
    };
    const name = to.trim();
    const problems: Problem[] = [];
    if (channels.names.includes(name)) {
      if (!channels.placeOf(name))
        problems.push(
          warn('to', `The channel ${name} needs an address. Give one to a recipient, and name that recipient.`),
        );
    } else if (name && !business.kindOf(name) && !offerNamed(business, name))
      problems.push(
        warn('to', `There is no recipient, group, rota or offer ${quote(name)}, so each match becomes a dead letter.`, [
          ...groups.keys,
          ...rotas.stored.keys,
          ...recipients.keys,
        ]),
      );
    else if (rotas.stored.find(name) && !rotas.peopleOf(name).length)
      problems.push(warn('to', `The rota ${name} has no members left, so each match becomes a dead letter.`));
    if (template?.trim() && !templates.find(template.trim()))
      problems.push(
        warn('template', `There is no template ${quote(template)}, so plain words are sent.`, templates.keys),
      );
    return problems;
  });
}
