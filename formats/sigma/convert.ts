import { quote, type Expression, type Problem } from '../../engine/language/index.ts';
import { joined } from './build.ts';
import { Collection, type Rule } from './collection.ts';
import { correlate, type Input } from './correlation.ts';
import { testOfDetection } from './detection.ts';
import { originOf } from './logsource.ts';
import { Names, readMapping, readSource, valueOf, type Mapping } from './mapping.ts';
import { Refusal, type Part, type SigmaFile } from './part.ts';
import { element, layOut, writeSubscription } from './write.ts';

export interface SigmaOptions {
  /** The language's own check, which knows the services that run. */
  check(xml: string): Problem[];
  topic?: string;
  mappings?: SigmaFile[];
  /** Of the rules that name none. */
  license?: string;
}

export interface Converted {
  id: string;
  title: string;
  xml: string;
  /** The ids of the subscriptions whose matches it reads. */
  needs: string[];
}

export interface Conversion {
  subscriptions: Converted[];
  refusals: Refusal[];
  /** Sources that were given the one topic with others, though nothing in their events tells them apart. */
  mixedSources: string[];
}

const LONGEST_CHAIN = 16;

class Converter {
  readonly collection = new Collection();
  /** All the sources on the shared topic, each with whether only that topic tells its events from others. */
  readonly sources = new Map<string, boolean>();
  readonly usedFilters = new Set<Part>();
  private readonly done = new Map<Rule, Converted>();
  private parts: Map<Rule, boolean> | undefined;

  constructor(
    private readonly mapping: Mapping,
    private readonly options: SigmaOptions,
  ) {}

  get partsOfCorrelations(): Map<Rule, boolean> {
    return (this.parts ??= this.collection.partsOfCorrelations());
  }

  /** @param readers The correlations on the way to it. */
  convert(rule: Rule, readers: Rule[] = []): Converted {
    const known = this.done.get(rule);
    if (known) return known;
    const { id, top } = rule;
    const { license } = this.options;
    const title = top.get('title').text();
    const needs: string[] = [];
    let xml: string;
    if (rule.isCorrelation) {
      const correlation = top.get('correlation');
      const inputs = correlation
        .get('rules')
        .items()
        .map((reference) => {
          const other = this.collection.find(reference);
          if (!other.isCorrelation) return this.eventsOf(other);
          if (readers.includes(other) || readers.length > LONGEST_CHAIN)
            throw reference.refuse(`Correlations cannot name each other in a circle, or over ${LONGEST_CHAIN} deep.`);
          needs.push(this.convert(other, [...readers, rule]).id);
          return matchesOf(other);
        });
      if (!inputs.length) throw correlation.refuse('This correlation names no rules. List them under rules.', 'key');
      const { pattern, groups } = correlate(correlation, inputs, this.partsOfCorrelations.has(rule));
      xml = writeSubscription(top, { id, pattern, fields: groups, license });
    } else {
      const { topic, when } = this.eventsOf(rule);
      xml = writeSubscription(top, { id, pattern: element('event', { topic, when }), fields: [], license });
    }
    const fault = this.options.check(xml).find(({ severity }) => severity === 'error');
    if (fault)
      throw top
        .get(rule.isCorrelation ? 'correlation' : 'detection')
        .refuse(`As a subscription it would be refused: ${fault.message}`, 'key');
    const converted = { id, title, xml, needs };
    this.done.set(rule, converted);
    return converted;
  }

  private eventsOf(rule: Rule): Input {
    const logsource = rule.top.get('logsource');
    const filters = this.collection.filtersOf(rule);
    for (const filter of filters) this.usedFilters.add(filter);
    const { topic, tests, name, isTold } = originOf(logsource, this.mapping, this.options.topic);
    if (topic === this.options.topic) this.sources.set(name, !isTold);
    const names = new Names(this.mapping, readSource(logsource));
    const when = joined('and', [
      testOfDetection(rule.top.get('detection'), names),
      ...filters.map((filter) => testOfDetection(filter.get('filter'), names, ['rules'])),
      ...tests,
    ]);
    return { ...rule, topic, when: layOut(when), read: (field, place) => valueOf(names.one(field, place)) };
  }
}

function matchesOf(rule: Rule): Input {
  const groups = rule.top.get('correlation').get('group-by').texts();
  function read(field: string, place: Part): Expression {
    if (groups.includes(field)) return { kind: 'field', path: [field] };
    throw place.refuse(
      `The correlation ${rule.id} does not group by ${quote(field)}, so it has no one value for that.`,
    );
  }
  return { ...rule, topic: `matches/${rule.id}`, read };
}

/** Throws a {@link Refusal} only for a mapping that cannot be read. */
export function convertSigma(files: SigmaFile[], options: SigmaOptions): Conversion {
  const converter = new Converter(readMapping(options.mappings ?? []), options);
  const { collection } = converter;
  const refusals = new Map<string, Refusal>();
  function attempt(work: () => void, rule?: Rule): void {
    try {
      work();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      // The fault may lie in a filter, or in a rule that this one names.
      const isElsewhere = rule && (rule.isCorrelation || error.file !== rule.top.file);
      const message = isElsewhere ? `${error.message} So ${rule.id} is left out.` : error.message;
      const { file, problem } = error;
      refusals.set(`${file}:${problem.line}:${problem.column}:${message}`, new Refusal(file, { ...problem, message }));
    }
  }
  for (const file of files) attempt(() => collection.add(file));
  const subscriptions: Converted[] = [];
  for (const rule of collection.rules) {
    if (rule.isCorrelation || converter.partsOfCorrelations.get(rule) !== false)
      attempt(() => subscriptions.push(converter.convert(rule)), rule);
  }
  const unused = collection.filters
    .filter((filter) => !converter.usedFilters.has(filter))
    .map((filter) =>
      filter.get('filter').refuse('This filter fits none of the rules. Import it with those that it names.', 'key'),
    );
  const { sources } = converter;
  const mixedSources = sources.size > 1 ? [...sources].flatMap(([name, isMixed]) => (isMixed ? name : [])) : [];
  return { subscriptions, refusals: [...refusals.values(), ...unused], mixedSources };
}
