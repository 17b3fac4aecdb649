import {
  InputError,
  TextError,
  compileCondition,
  mapOperands,
  parseCondition,
  partsOf,
  quote,
  withFields,
  type Expression,
  type LookupTables,
  type ReadableEvent,
  type TocsinEvent,
  type Value,
} from '../../../sdk/internal.ts';

/** JMS's names for what a condition can read under another. */
const SYNONYMS = new Map<string, Expression>([
  ['JMSPriority', { kind: 'property', name: 'priority' }],
  ['JMSCorrelationID', { kind: 'field', path: ['correlation-id'] }],
  ['JMSType', { kind: 'field', path: ['type'] }],
  ['JMSReplyTo', { kind: 'field', path: ['reply-to'] }],
]);

/** JMS's names for what no filter can read, so that a selector with one of them is tested here. */
const BEYOND_FILTERS = new Map<string, (event: TocsinEvent) => Value>([
  ['JMSMessageID', ({ id }) => id],
  ['JMSTimestamp', ({ time }) => time],
  ['JMSDeliveryMode', ({ qos }) => (qos > 0 ? 'PERSISTENT' : 'NON_PERSISTENT')],
  ['JMSExpiration', ({ expires }) => (expires === Infinity ? 0 : expires)],
]);

export interface Selector {
  readonly expression: Expression;
  /** For the active filter. Absent if that could not decide it. */
  readonly condition: Expression | undefined;
  readonly test: (event: TocsinEvent) => boolean;
}

const nameOf = (part: Expression): string => (part.kind === 'field' && part.path.length === 1 ? part.path[0] : '');
const translate = (part: Expression): Expression => SYNONYMS.get(nameOf(part)) ?? mapOperands(part, translate);

const withJmsFields = (event: TocsinEvent): ReadableEvent =>
  withFields(event, (name) => BEYOND_FILTERS.get(name)?.(event) ?? event.field(name));

/** As in JMS, an empty selector is none. */
export function readSelector(text: string, tables: LookupTables): Selector | undefined {
  if (!text.trim()) return undefined;
  try {
    const condition = translate(parseCondition(text));
    const test = compileCondition(condition, { tables });
    if (!partsOf(condition).some((part) => BEYOND_FILTERS.has(nameOf(part))))
      return { expression: condition, condition, test };
    return { expression: condition, condition: undefined, test: (event) => test(withJmsFields(event)) };
  } catch (error) {
    if (!(error instanceof TextError)) throw error;
    throw new InputError(`The selector ${quote(text)} is wrong at character ${error.span.start + 1}: ${error.message}`);
  }
}
