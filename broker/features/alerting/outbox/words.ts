/** Puts matches into words for one address. */
import { plainTitle } from '../alarms/alarm.ts';
import {
  describeValue,
  escapeXmlAttribute,
  gistOf,
  plural,
  shorten,
  type Channel,
  type Match,
  type MessageLinks,
  type OfferSettings,
  type ParameterValues,
} from '../../../../sdk/internal.ts';
import type { Template } from '../api/index.ts';
import type { CompiledTemplate, Escape, Part } from './liquid.ts';

/** A digest for a channel that sends only text names no more matches once it is this long. */
const SHORT_DIGEST = 300;
const MAX_REMEMBERED = 256;
/** How much of one text plain words show, on a channel that sends only text and on any other. */
const LONGEST_VALUE = { short: 80, long: 500 };
const CLEARED = 'Cleared: ';

export interface Words {
  title: string;
  text: string;
  html?: string;
}

/** All that a message is made from. */
export interface Brief {
  /** One match, or for a digest the first few and the last. */
  items: {
    match: Match;
    values?: ParameterValues | undefined;
    title?: string | undefined;
    reason?: string | undefined;
  }[];
  count: number;
  business: string;
  offer: OfferSettings | undefined;
  channel: { name: string; instance: Channel | undefined; to: string };
  /** What differs from one recipient to the next. Asked for only if the words need it. */
  personal(): { recipient: { id: string; name: string }; zone: string; links: MessageLinks; code: string | undefined };
  /** An answer would stop an escalation, so a text says how to give one. */
  asksAnswer: boolean;
}

const compiled = new WeakMap<Template, { template: CompiledTemplate; personal: boolean; escapeHtml: Escape }>();
const plainly: Escape = (value) => value;

/** Throws a `TemplateFault`. */
export async function compile(template: Template): Promise<NonNullable<ReturnType<typeof compiled.get>>> {
  if (!compiled.has(template)) {
    const { CompiledTemplate, escapeHtml } = await import('./liquid.ts');
    const personal = /recipient|zone|links|code/.test(JSON.stringify(template.wordings));
    if (!compiled.has(template))
      compiled.set(template, { template: new CompiledTemplate(template.wordings), personal, escapeHtml });
  }
  return compiled.get(template)!;
}

function plainWords({ match, title: own, reason }: Brief['items'][number], { offer, channel }: Brief): Words {
  const { subscription, key, events, cleared } = match;
  const title = `${cleared ? CLEARED : ''}${own ?? plainTitle(offer?.title ?? subscription, key)}`;
  const longest = LONGEST_VALUE[channel.instance?.textOnly ? 'short' : 'long'];
  // Three dots, since an ellipsis is not in the GSM alphabet, and would more than double the parts of an SMS.
  const values = gistOf(match).map(
    ([name, value]) =>
      `${name}: ${typeof value === 'string' ? `'${shorten(value, longest, '...')}'` : describeValue(value)}`,
  );
  const last = events.at(-1);
  const summary = last ? `${plural(events.length, 'event')}, the last on ${last.topic}` : 'Nothing was heard';
  return { title, text: `${reason ? `${reason} ` : ''}${values.join(', ') || summary}` };
}

export function matchVariables({ match, values = {}, reason }: Brief['items'][number]): Record<string, unknown> {
  const { id, subscription, topic, time, key, fields, events, cleared = false } = match;
  return {
    id,
    subscription,
    topic,
    time,
    key,
    fields,
    events,
    cleared,
    event: events.at(-1)?.data ?? null,
    param: values,
    reason: reason ?? null,
  };
}

/** What a template can read. For a digest, a match's own are the last one's. */
export function variablesOf(brief: Brief, personal = true): Record<string, unknown> {
  const { items, count, business, offer, channel } = brief;
  return Object.assign(
    matchVariables(items.at(-1)!),
    { business, channel: channel.name, offer: offer ? { number: offer.number, title: offer.title } : null, count },
    count > 1 && { matches: items.map(matchVariables) },
    personal && brief.personal(),
  );
}

type Render = (part: Part, brief: Brief, escape: Escape) => string | undefined;

function single(brief: Brief, render: Render, escape: Escape): Words {
  const item = brief.items[0]!;
  const textOnly = brief.channel.instance?.textOnly;
  /** A template that has no other words for the end of an alert would raise the alarm again. */
  function heading(part: Part, how: Escape): string | undefined {
    const words = render(part, brief, how);
    if (words === undefined || !item.match.cleared) return words;
    const alarm = render(part, { ...brief, items: [{ ...item, match: { ...item.match, cleared: undefined } }] }, how);
    return words === alarm ? how(CLEARED) + words : words;
  }
  const plain = plainWords(item, brief);
  const title = (heading('title', plainly) ?? plain.title).replace(/\s+/g, ' ');
  const text = textOnly ? heading('text', escape) : render('text', brief, escape);
  return { title, text: text ?? escape(textOnly ? `${title}: ${plain.text}` : plain.text) };
}

function digest(brief: Brief, render: Render, escape: Escape): Words {
  const { items, count, offer, channel } = brief;
  const short = channel.instance?.textOnly;
  const areAllOver = items.length === count && items.every(({ match }) => match.cleared);
  const title = `${areAllOver ? CLEARED : ''}${plural(count, 'match', 'matches')} of ${offer?.title ?? items[0]!.match.subscription}`;
  const own = render('digest', brief, escape);
  if (own !== undefined) return { title, text: own };
  const line = (item: Brief['items'][number]): string => {
    const words = single({ ...brief, items: [item], count: 1 }, render, escape);
    return short ? words.text : `${escape(words.title)}: ${words.text}`;
  };
  const lines: string[] = [];
  for (const item of items.slice(0, -1)) if (!short || lines.join().length < SHORT_DIGEST) lines.push(line(item));
  const skipped = count - 1 - lines.length;
  if (skipped) lines.push(escape(`and ${skipped.toLocaleString('en-US')} more, then`));
  return { title, text: [...(short ? [escape(`${title}:`)] : []), ...lines, line(items.at(-1)!)].join('\n') };
}

function compose(brief: Brief, render: Render, escapeHtml?: Escape): Words {
  const { instance, to } = brief.channel;
  const escape: Escape = instance?.escape ? (value) => instance.escape!(value, to) : plainly;
  if (brief.count > 1) return digest(brief, render, escape);
  const html = escapeHtml && instance?.html ? render('html', brief, escapeHtml) : undefined;
  return { ...single(brief, render, escape), ...(html && { html }) };
}

/** Says how to answer, unless the template has. Other channels show the links in their own way. */
function withFooter(words: Words, brief: Brief): Words {
  const { textOnly, html: isMail } = brief.channel.instance ?? {};
  if (!isMail && !(textOnly && brief.asksAnswer)) return words;
  const { links, code } = brief.personal();
  if (!isMail)
    return words.text.includes(`ACK ${code}`) ? words : { ...words, text: `${words.text}\nReply ACK ${code}` };
  const all = { Acknowledge: links.acknowledge, 'Your settings': links.preferences, Unsubscribe: links.unsubscribe };
  const lacking = (body: string): [string, string][] =>
    Object.entries(all).flatMap(([label, url]) => (url && !body.includes(url) ? [[label, url]] : []));
  const lines = lacking(words.text).map(([label, url]) => `\n${label}: ${url}`);
  const anchors = lacking(words.html ?? '').map(([label, url]) => `<a href="${escapeXmlAttribute(url)}">${label}</a>`);
  const footer = anchors.length ? `<p>${anchors.join(' · ')}</p>` : '';
  const html = words.html?.replace(/<\/body>|$/i, (end) => footer + end);
  return { ...words, text: lines.length ? `${words.text}\n${lines.join('')}` : words.text, ...(html && { html }) };
}

/** Makes words, and remembers those of each channel's last match: a fan-out mostly says the same to all. */
export class TemplateRenderer {
  private readonly last = new WeakMap<object, { match: Match; template: Template; byValues: Map<string, Words> }>();

  /** A template that fails gives its fault, and the plain words, since those are better than none. */
  async write(brief: Brief, template: Template | undefined): Promise<{ words: Words; fault?: unknown }> {
    let words: Words;
    let fault: unknown;
    try {
      words = template
        ? this.fill(brief, template, compiled.get(template) ?? (await compile(template)))
        : compose(brief, () => undefined);
    } catch (error) {
      fault = error;
      words = compose(brief, () => undefined);
    }
    return { words: withFooter(words, brief), fault };
  }

  private fill(
    brief: Brief,
    template: Template,
    { template: parsed, personal, escapeHtml }: Awaited<ReturnType<typeof compile>>,
  ): Words {
    const { items, count, channel, offer } = brief;
    const { instance } = channel;
    const render: Render = (part, each, escape) =>
      parsed.render(channel.name, part, variablesOf(each, personal), escape);
    // How a channel escapes may depend on the address.
    if (personal || count > 1 || !instance || instance.escape) return compose(brief, render, escapeHtml);
    const { match, values } = items[0]!;
    let last = this.last.get(instance);
    if (last?.match !== match || last.template !== template || last.byValues.size >= MAX_REMEMBERED)
      this.last.set(instance, (last = { match, template, byValues: new Map() }));
    const key = `${offer?.number} ${JSON.stringify(values)}`;
    if (!last.byValues.has(key)) last.byValues.set(key, compose(brief, render, escapeHtml));
    return last.byValues.get(key)!;
  }
}
