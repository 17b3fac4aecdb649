/** What each kind of receiver wants in a request's body. */
import { oneLine, shorten, type Message } from '../../../sdk/internal.ts';
import { DISCORD_HOST } from '../../../sdk/node/internal.ts';

export const FORMAT_NAMES = ['json', 'slack', 'teams', 'discord'] as const;
export type FormatName = (typeof FORMAT_NAMES)[number];

interface Format {
  /** The hosts that are known to want it. */
  host?: RegExp;
  escape(value: string): string;
  body(message: Message, now: number): object;
}

const UNSEEN = '\u200b';

/** A room is sent no link that manages a recipient. */
const linksOf = ({ links }: Message): { label: string; url: string }[] =>
  links?.acknowledge ? [{ label: 'Acknowledge', url: links.acknowledge }] : [];

/** Chat programs make a link or a mention of whatever looks like one, and have no escape for that. A space of no width stops them. */
const defuse = (text: string): string => text.replace(/@|:(?=\/\/)|(?<=[\p{L}\p{N}])\.(?=\p{L}{2})/gu, `$&${UNSEEN}`);

/** Where the address of a link begins, in Slack's markup or in Markdown, if it has a scheme that no message needs. */
const ODD_LINK = /(?:<|\]\()(?=[\s\p{Cc}\\<]*(?!(?:https?|mailto|tel|sms|slack|discord):)[a-z][a-z\d+.\p{Cc}\\-]*:)/giu;

/** A template may put an event's value where an address goes. Such a link is left as text, with `opening` for its `<`. */
const withoutOddLinks = (text: string, opening: string): string =>
  text.replace(ODD_LINK, (start) => (start === '<' ? opening : `]${UNSEEN}(`));

const entities = (text: string): string =>
  text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');

/** The backslashes of Markdown. A sign that starts a heading or a list needs one only at the start of a line. */
const backslashes = (text: string): string => text.replace(/[\\*_~`|[\]()<>]|(?<=^ *)[#+-](?=[ #])/gm, '\\$&');

const slack: Format = {
  host: /^hooks\.slack(?:-gov)?\.com$/,
  // The brackets of a Markdown link are parted for Mattermost and its like, which take Slack's form.
  escape: (value) => entities(defuse(value)).replaceAll('](', `]${UNSEEN}(`),
  body(message) {
    const title = oneLine(message.title);
    const mrkdwn = (text: string): object => ({ type: 'mrkdwn', text, verbatim: true });
    const links = linksOf(message).map(({ label, url }) => `<${entities(url)}|${label}>`);
    const text = shorten(withoutOddLinks(message.text, '&lt;'), 3000);
    return {
      // What a phone's notice shows, and all that is shown by a program that knows no blocks.
      text: [slack.escape(shorten(title, 150)), text].filter(Boolean).join('\n'),
      blocks: [
        title && { type: 'header', text: { type: 'plain_text', text: shorten(defuse(title), 150), emoji: false } },
        text.trim() && { type: 'section', text: mrkdwn(text) },
        links.length && { type: 'context', elements: links.map(mrkdwn) },
      ].filter(Boolean),
      unfurl_links: false,
      unfurl_media: false,
    };
  },
};

/** A text run is shown as it is, where a text block would be read as Markdown. So the text is plain. */
const teams: Format = {
  host: /\.(?:webhook\.office\.com|logic\.azure\.com|api\.powerplatform\.com)$/,
  escape: defuse,
  body(message) {
    const block = (text: string, style = {}): object => ({
      type: 'RichTextBlock',
      inlines: [{ type: 'TextRun', text, ...style }],
    });
    // Teams takes 28 KB at most.
    const lines = shorten(message.text, 4000).split(/\r?\n/).filter(Boolean);
    const paragraphs = [...lines.slice(0, 49), lines.slice(49).join('\n')].filter(Boolean);
    const content = {
      type: 'AdaptiveCard',
      version: '1.4',
      body: [
        block(defuse(shorten(oneLine(message.title), 250)), { weight: 'Bolder', size: 'Medium' }),
        ...paragraphs.map((line) => block(line)),
      ],
      actions: linksOf(message).map(({ label, url }) => ({ type: 'Action.OpenUrl', title: label, url })),
    };
    return { type: 'message', attachments: [{ contentType: 'application/vnd.microsoft.card.adaptive', content }] };
  },
};

const discord: Format = {
  host: DISCORD_HOST,
  escape: (value) => backslashes(defuse(value)),
  body(message) {
    const links = linksOf(message).map(({ label, url }) => `[${label}](${url.replaceAll(')', '%29')})`);
    const footer = links.length ? `\n\n${links.join(' · ')}` : '';
    const title = shorten(discord.escape(oneLine(message.title)), 256);
    return {
      embeds: [
        {
          title,
          description: shorten(withoutOddLinks(message.text, '<'), Math.max(100, 4096 - footer.length)) + footer,
        },
      ],
      allowed_mentions: { parse: [] },
    };
  },
};

/** The payload that Standard Webhooks recommends. */
const json: Format = {
  escape: (value) => value,
  body: ({ id, title, text, priority, match, reason, count = 1, links }, now) => ({
    type: !match ? 'tocsin.message' : count > 1 ? 'tocsin.digest' : match.cleared ? 'tocsin.cleared' : 'tocsin.match',
    timestamp: match?.time ?? new Date(now).toISOString(),
    data: { id, title, text, priority, count, match, reason, links },
  }),
};

export const FORMATS: Record<FormatName, Format> = { json, slack, teams, discord };
