/** Finds what a file of tests names, on disk. */
import { dirname, isAbsolute, join } from 'node:path';
import type { Source } from '../../broker/features/analysis/tests/play.ts';
import type { Surroundings } from '../../broker/features/analysis/tests/suite.ts';
import { formatRemark, readEvents, type Remark, type TimedEvent } from '../../formats/files/index.ts';
import { InputError } from '../../sdk/api/index.ts';
import { namesFile, readSubscriptionFile, timeFlagsOf } from '../input.ts';
import { readTable } from '../tables.ts';

export const TEST_FILE = /\.test\.ya?ml$/i;

/** A reader advises flags, which a test gives under `read`. */
const asChoices = (message: string): string =>
  message.replace(
    /(?<= )--([a-z]+)(?:-([a-z])([a-z]+))?/g,
    (_, first: string, initial = '', rest = '') => `read.${first}${String(initial).toUpperCase()}${rest}`,
  );

/** @param used Gets the path of each file that is read. */
export function besides(file: string, services: Surroundings['services'], used: Set<string>): Surroundings {
  const pathOf = (name: string): string => (isAbsolute(name) ? name : join(dirname(file), name));
  const using = (path: string): string => (used.add(path), path);
  let count = 0;
  const subscription = (name: string): Source | Promise<Source> =>
    namesFile(pathOf(name)) && /\.\w+$/.test(name) && !/[;&|<[]/.test(name)
      ? readSubscriptionFile(using(pathOf(name)))
      : { text: name, fallbackId: count++ ? `pattern-${count}` : 'pattern' };

  /** A test that went on without a record would pass or fail for a reason that nobody sees. */
  function onRemark(remark: Remark): void {
    if (remark.bad) throw new InputError(formatRemark(remark));
  }

  return {
    services,
    subject: (name) =>
      name === undefined
        ? readSubscriptionFile(using(`${file.replace(/(?:\.test)?\.ya?ml$/i, '')}.xml`))
        : subscription(name),
    upstream: subscription,
    table: (name) => readTable(using(pathOf(name)), undefined),
    async records(name, choices, subject) {
      const records: TimedEvent[] = [];
      try {
        for await (const batch of readEvents([using(pathOf(name))], { ...timeFlagsOf(subject), ...choices, onRemark }))
          for (const record of batch) records.push(record as TimedEvent);
      } catch (error) {
        throw error instanceof InputError ? new InputError(asChoices(error.message)) : error;
      }
      return records.sort((a, b) => a.time - b.time);
    },
    run(work) {
      for (let step = work.next(); ; step = work.next()) if (step.done) return step.value;
    },
  };
}
