/** Kinds of setting that several services have. */
import { z } from 'zod';
import { isZone, listWords, topicFault, topicFilterFault } from '../engine/contracts/index.ts';
import { InputError, messageOf } from './api/index.ts';

/** Text that `check` does not throw on. What it throws is the message. */
export function checkedText(check: (text: string) => unknown): z.ZodString {
  return z.string().superRefine((text, context) => {
    try {
      check(text);
    } catch (error) {
      context.addIssue({ code: 'custom', message: messageOf(error).replace(/\.$/, '') });
    }
  });
}

/** It is never shown or logged. */
export function secretSetting(description: string, schema = z.string()): z.ZodOptional<z.ZodString> {
  return schema.optional().meta({ description, secret: true });
}

export function topicSetting(): z.ZodString {
  return checkedText((topic) => {
    const fault = topic.startsWith('$') ? "starts with $, as only the broker's own do. Remove that" : topicFault(topic);
    if (fault) throw new InputError(`The topic ${fault}`);
  });
}

export function topicFilterSetting(): z.ZodString {
  return checkedText((filter) => {
    const fault = topicFilterFault(filter);
    if (fault) throw new InputError(`The topic ${fault}`);
  });
}

export function zoneSetting(): z.ZodDefault<z.ZodString> {
  return z.string().refine(isZone, 'Give a zone such as Europe/Berlin or UTC').default('UTC');
}

export function rateSetting(): z.ZodOptional<z.ZodNumber> {
  return z.number().positive().optional().describe('The most messages a second. Without it, any number');
}

/** For the settings, by name, that have no default and that a service cannot start without. */
export function requireSettings(service: string, settings: Record<string, unknown>): void {
  const lacking = Object.keys(settings).filter((name) => !settings[name]);
  if (lacking.length) throw new InputError(`${service} is not set up. Set its ${listWords(lacking, 'and')}.`);
}

const isPlain = (value: unknown): value is Record<string, unknown> =>
  Array.isArray(value) || (value instanceof Object && Object.getPrototypeOf(value) === Object.prototype);

/** What is not plain data, such as a compiled pattern, counts as changed unless it is the very same. */
export function isSameSetting(a: unknown, b: unknown): boolean {
  if (!isPlain(a) || !isPlain(b)) return Object.is(a, b);
  return Object.keys({ ...a, ...b }).every((name) => isSameSetting(a[name], b[name]));
}

/** Refuses a list in which two entries have the same identity. */
export function distinct<Entry>(what: string, identify: (entry: Entry) => string): z.core.$ZodCheck<Entry[]> {
  return z.superRefine((entries: Entry[], context) => {
    const identities = entries.map(identify);
    const index = identities.findIndex((identity, at) => identities.indexOf(identity) < at);
    if (index >= 0) context.addIssue({ code: 'custom', path: [index], message: `An earlier one has the same ${what}` });
  });
}
