import { inWords } from './format.ts';

/** The broker names a wrong input by its path, such as `addresses.0.channel`. A form knows it by a label, and counts from 1. */
export function inFormWords(refusal: string, labelOf: (path: string) => string | undefined): string {
  return refusal.replace(/^[a-z][\w.]*(?= is wrong: )/, (path) => {
    const steps = path.replace(/\.(\d+)\b/g, (_step, index) => ` ${Number(index) + 1}`).split('.');
    return `“${labelOf(path) ?? steps.map(inWords).join(' › ')}”`;
  });
}
