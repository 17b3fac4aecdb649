/** Liquid, with no way to a file, and with limits. Imported lazily. */
import { Liquid, LiquidError, toValue, type Template } from 'liquidjs';
import { InputError, escapeXmlAttribute, messageOf, stringifyJson } from '../../../../sdk/internal.ts';
import type { Wording, Wordings } from '../api/index.ts';
import { schemesFor, withSafeLinks } from './safe-links.ts';

const MAX_OUTPUT = 262_144;
/** A template that takes too long this often is not tried again until it is saved, or it would stall every send. */
const MAX_OVERRUNS = 3;

export type Part = keyof Wording;
export type Escape = (value: string) => string;

export class TemplateFault extends InputError {
  constructor(
    readonly reason: string,
    readonly place: { wording: string; part: Part; line?: number; column?: number },
  ) {
    const { wording, part, line, column } = place;
    super(`In the ${part} for ${wording}${line ? `, line ${line}, column ${column}` : ''}: ${reason}.`, {
      line,
      column,
    });
  }
}

function textOf(given: unknown): string {
  const value: unknown = toValue(given);
  if (value === null || value === undefined) return '';
  if (Array.isArray(value)) return value.map(textOf).join(', ');
  return typeof value === 'string' ? value : stringifyJson(value);
}

export const escapeHtml: Escape = (value) => escapeXmlAttribute(value).replaceAll('>', '&gt;').replaceAll("'", '&#39;');

/** Rendering never waits, so one variable can hold the way to escape for the one that is under way. */
let escape: Escape = (value) => value;

const engine = new Liquid({
  // An empty set of files in memory, in place of the disk.
  templates: {},
  strictFilters: true,
  ownPropertyOnly: true,
  timezoneOffset: 0,
  locale: 'en-US',
  parseLimit: 65_536,
  renderLimit: 250,
  memoryLimit: 4 * MAX_OUTPUT,
  outputEscape: (value) => escape(textOf(value)),
});
for (const tag of ['include', 'render', 'layout', 'block']) delete engine.tags[tag];

function faultOf(error: unknown, wording: string, part: Part): TemplateFault {
  const [line, column] = LiquidError.is(error) ? error.token.getPosition() : [];
  const reason = messageOf(error)
    .replace(/, line:\d+, col:\d+$/, '')
    .slice(0, 300);
  return new TemplateFault(reason, { wording, part, line, column });
}

/** One template, parsed. */
export class CompiledTemplate {
  private readonly parsed = new Map<string, Template[]>();
  private readonly schemes: ReadonlySet<string>;
  private overruns = 0;

  /** Throws a {@link TemplateFault}. */
  constructor(wordings: Wordings) {
    this.schemes = schemesFor(
      Object.values(wordings)
        .map(({ html }) => html)
        .join('\n'),
    );
    for (const [wording, parts] of Object.entries(wordings)) {
      for (const [part, source] of Object.entries(parts) as [Part, string][]) {
        try {
          if (source.trim()) this.parsed.set(`${wording} ${part}`, engine.parse(source));
        } catch (error) {
          throw faultOf(error, wording, part);
        }
      }
    }
  }

  /** Undefined if it has no such part. Throws a {@link TemplateFault}. */
  render(channel: string, part: Part, variables: object, how: Escape): string | undefined {
    const wording = this.parsed.has(`${channel} ${part}`) ? channel : 'default';
    const parsed = this.parsed.get(`${wording} ${part}`);
    if (!parsed) return undefined;
    try {
      if (this.overruns >= MAX_OVERRUNS) throw new Error('it has taken too long too often. Save it again');
      escape = how;
      const text = engine.renderSync(parsed, variables) as string;
      if (text.length > MAX_OUTPUT) throw new Error(`it gives more than ${MAX_OUTPUT} characters`);
      return part === 'html' ? withSafeLinks(text.trim(), this.schemes) : text.trim();
    } catch (error) {
      if (/render limit/.test(messageOf(error))) this.overruns++;
      throw faultOf(error, wording, part);
    }
  }
}
