import type { Element } from '../../../../sdk/internal.ts';
import { TYPES, type FieldSpec, type MessageSpec } from './fields.ts';
import { Position, type Sequence } from './sequence.ts';
import { Source } from './source.ts';

/** What the manager itself answers with, and what it reads in every message. */
const OWN_MESSAGES = ['ok', 'error'];
const OWN_FIELDS = ['type', 'id'];
const PARTS = ['step', 'sequence', 'choice', 'optional', 'repeat'] as const;

export type Described = MessageSpec & { element: Element };

export interface Description {
  readonly source: Source;
  readonly name: string;
  /** The exchange that must be complete before this one begins. */
  readonly after: string | undefined;
  readonly messages: ReadonlyMap<string, Described>;
  readonly start: Position;
}

function readMessage(source: Source, element: Element, taken: Iterable<string>): Described {
  source.allow(element, ['name', 'direction', 'answer'], ['field']);
  const name = source.name(element, [...OWN_MESSAGES, ...taken]);
  const direction = source.oneOf(element, 'direction', ['in', 'out'], 'direction');
  const { answer } = element.attributes;
  if (answer !== undefined && direction === 'out')
    source.refuse(element, 'answer', 'Only an incoming message has an answer. Remove it.');
  const fields = new Map<string, FieldSpec>();
  for (const field of element.children) {
    source.allow(field, ['name', 'type', 'required'], []);
    fields.set(source.name(field, [...OWN_FIELDS, ...fields.keys()]), {
      type: source.oneOf(field, 'type', Object.keys(TYPES) as FieldSpec['type'][], 'type'),
      required:
        'required' in field.attributes && source.oneOf(field, 'required', ['true', 'false'], 'truth value') === 'true',
    });
  }
  return { name, direction, answer, fields, element };
}

function readSequence(source: Source, element: Element, incoming: string[], used: Set<string>): Sequence {
  const kind = element.tag as Sequence['kind'];
  if (kind === 'step') {
    source.allow(element, ['message'], []);
    const message = source.oneOf(element, 'message', incoming, 'incoming message of this exchange');
    used.add(message);
    return { kind, message };
  }
  source.allow(element, [], PARTS);
  if (!element.children.length) source.refuse(element, undefined, `<${kind}> is empty. Put a <step> in it.`);
  return { kind, parts: element.children.map((child) => readSequence(source, child, incoming, used)) };
}

/** Reads an `<exchange>`, or throws an `InputError` with the place. */
export function readDescription(text: string): Description {
  const source: Source = new Source(text);
  const { root } = source.document;
  source.expectTag(root, ['exchange']);
  source.allow(root, ['name', 'after'], ['message', 'sequence']);
  const name = source.name(root);

  const messages = new Map<string, Described>();
  for (const element of root.children.filter(({ tag }) => tag === 'message')) {
    const message = readMessage(source, element, messages.keys());
    messages.set(message.name, message);
  }
  const going = (way: string): string[] => [...messages.keys()].filter((each) => messages.get(each)!.direction === way);
  for (const { answer, element } of messages.values()) {
    if (answer !== undefined) source.oneOf(element, 'answer', going('out'), 'outgoing message of this exchange');
  }

  const [sequence, second] = root.children.filter(({ tag }) => tag === 'sequence');
  if (!sequence) source.refuse(root, undefined, 'It does not say in what order its messages come. Add a <sequence>.');
  if (second) source.refuse(second, undefined, 'An exchange has one <sequence>. Put the two in a <choice> inside one.');
  const used = new Set<string>();
  const start = Position.startOf(readSequence(source, sequence, going('in'), used));
  const unused = going('in').find((each) => !used.has(each));
  if (unused !== undefined) {
    const advice = `${unused} could never come. Add <step message="${unused}"/> to the sequence.`;
    source.refuse(messages.get(unused)!.element, 'name', advice);
  }
  return { source, name, after: root.attributes.after, messages, start };
}
