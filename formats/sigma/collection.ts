/** The documents of some files: rules, correlations and filters, which may name each other. */
import { isName, isRecord, quote } from '../../engine/language/index.ts';
import { isWithin, readSource } from './mapping.ts';
import { Part, type SigmaFile } from './part.ts';

const LONGEST_ID = 90;

export interface Rule {
  /** That of its subscription. */
  id: string;
  top: Part;
  /** What others may call it: its `id` and its `name`. */
  labels: string[];
  isCorrelation: boolean;
}

const slug = (text: string): string => (text.match(/[\p{L}\p{N}_]+/gu) ?? ['rule']).join('-').slice(0, LONGEST_ID);

function textsAt(top: Part, ...keys: string[]): string[] {
  return keys.flatMap((key) => (typeof top.get(key).data === 'object' ? [] : (top.get(key).optionalText() ?? [])));
}

const namesIn = (list: Part): string[] =>
  list.items().flatMap((item) => (typeof item.data === 'object' ? [] : item.text()));

export class Collection {
  readonly rules: Rule[] = [];
  readonly filters: Part[] = [];
  /** In lower case, as some file systems tell no case apart. */
  private readonly ids = new Set<string>();

  /** Throws a `Refusal`, and then adds nothing of the file. */
  add(file: SigmaFile): void {
    const documents = Part.documentsOf(file);
    for (const top of documents) {
      if (top.get('action').isGiven)
        throw top.get('action').refuse('action is no longer part of Sigma. Write each rule whole.', 'key');
      const kinds = ['detection', 'correlation', 'filter'].filter((key) => top.get(key).isGiven);
      if (!isRecord(top.data) || kinds.length !== 1)
        throw top.refuse('This is no Sigma rule, which has one of detection, correlation and filter.');
    }
    const stem = file.name.replace(/^.*[\\/]|\.ya?ml$/gi, '');
    const rules = documents.filter((top) => !top.get('filter').isGiven);
    this.filters.push(...documents.filter((top) => top.get('filter').isGiven));
    for (const top of rules) {
      const wanted = rules.length > 1 ? (textsAt(top, 'name', 'title')[0] ?? stem) : stem;
      const id = this.freeId(isName(wanted) && wanted.length <= LONGEST_ID ? wanted : slug(wanted));
      this.rules.push({ id, top, labels: textsAt(top, 'id', 'name'), isCorrelation: top.get('correlation').isGiven });
    }
  }

  find(reference: Part): Rule {
    const label = reference.text();
    const [rule, other] = this.labelled(label, reference.file);
    if (!rule) throw reference.refuse(`No rule has the id or name ${quote(label)}. Import it together with this one.`);
    if (other) throw reference.refuse(`${rule.top.file} and ${other.top.file} both have a rule ${quote(label)}.`);
    return rule;
  }

  /** The rules that correlations name, each with whether it is also to alert by itself. */
  partsOfCorrelations(): Map<Rule, boolean> {
    const parts = new Map<Rule, boolean>();
    for (const { top } of this.rules) {
      const correlation = top.get('correlation');
      const generates = [top, correlation].some((each) => each.get('generate').data === true);
      for (const rule of namesIn(correlation.get('rules')).flatMap((label) => this.labelled(label, top.file)))
        parts.set(rule, generates || (parts.get(rule) ?? false));
    }
    return parts;
  }

  filtersOf({ top, labels }: Rule): Part[] {
    return this.filters.filter((filter) => {
      const rules = filter.get('filter').get('rules');
      const isNamed = rules.data === 'any' || namesIn(rules).some((label) => labels.includes(label));
      return isNamed && isWithin(readSource(top.get('logsource')), readSource(filter.get('logsource')));
    });
  }

  /** Those in the same file hide the others. */
  private labelled(label: string, file: string): Rule[] {
    const all = this.rules.filter(({ labels }) => labels.includes(label));
    const near = all.filter(({ top }) => top.file === file);
    return near.length ? near : all;
  }

  private freeId(wanted: string): string {
    let id = wanted;
    for (let count = 2; this.ids.has(id.toLowerCase()); count++) id = `${wanted}-${count}`;
    this.ids.add(id.toLowerCase());
    return id;
  }
}
