/**
 * Why the XML libraries refused a document. They name the cause only in their messages, so those are read here and
 * nowhere else.
 */

export interface XmlFault {
  kind: keyof typeof LIBRARY_MESSAGES | 'other';
  /** The tag or the attribute at fault. */
  name?: string;
  /** For a mismatch: the closing tag that came, and the line where `name` was opened. */
  closing?: string;
  openedIn?: string;
  /** The library's own words. */
  message: string;
  line: number;
  column: number;
}

const LIBRARY_MESSAGES = {
  'several-unclosed': /^Invalid '\[.*"(?<name>.+)"\s*\]' found\.$/s,
  mismatch: /^Expected closing tag '(?<name>.*)' \(opened in line (?<openedIn>\d+).* closing tag '(?<closing>.*)'\.$/s,
  unclosed: /^Unclosed tag '(?<name>.*)'\.$/s,
  unopened: /^Closing tag '(?<name>.*)' has not been opened\.$/s,
  'no-value': /^(?:boolean a|A)ttribute '(?<name>.*)' is (?:without value|not allowed)\.$/s,
  repeated: /^Attribute '(?<name>.*)' is repeated\.$/s,
  'no-space': /^Attribute '(?<name>.*)' has no space in starting\.$/s,
  'open-quote': /^Attributes for '(?<name>.*)' have open quote\.$/s,
  'bad-name': /^Tag '(?<name>.*)' is an invalid name\.$/s,
  ampersand: /^char '&' is not expected\.$/,
  'trailing-text': /^Extra text at the end$/,
  'second-root': /^Multiple possible root nodes/,
  'too-deep': /^Maximum nested tags exceeded/,
};

export const SECOND_ROOT = 'A document has one outermost element, and this is a second. Put both inside one.';

export function xmlFaultOf(error: unknown): XmlFault {
  const { message, line = 1, col: column = 1 } = error as Error & { line?: number; col?: number };
  for (const [kind, pattern] of Object.entries(LIBRARY_MESSAGES)) {
    const found = pattern.exec(message);
    if (found) return { kind: kind as XmlFault['kind'], ...found.groups, message, line, column };
  }
  return { kind: 'other', message, line, column };
}

/** Says how to mend it. */
export function describeXmlFault({ kind, name, closing, openedIn, message }: XmlFault): string {
  switch (kind) {
    case 'mismatch':
      return `</${closing}> comes while <${name}> from line ${openedIn} is still open. Close that first with </${name}>, or end its tag with />.`;
    case 'unclosed':
    case 'several-unclosed':
      return `<${name}> is never closed. Add </${name}>.`;
    case 'unopened':
      return `</${name}> closes nothing. Remove it, or add <${name}>.`;
    case 'no-value':
      return `${name} needs a value in quotes. Write ${name}="...".`;
    case 'repeated':
      return `${name} is given twice. Remove one.`;
    case 'no-space':
      return `A space is missing before ${name}. Add it, or write a " inside a value as &quot;.`;
    case 'open-quote':
      return `A quote in <${name}> is never closed. Add the missing one.`;
    case 'bad-name':
      return `<${name} is not a tag. Check for a missing >, or write &lt; for a plain <.`;
    case 'ampersand':
      return 'A bare & is not XML. Write &amp;.';
    case 'trailing-text':
      return 'There is text after the last closing tag. Remove it.';
    case 'second-root':
      return SECOND_ROOT;
    case 'too-deep':
    case 'other':
      return message;
  }
}
