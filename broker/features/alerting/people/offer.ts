import {
  InputError,
  compileCondition,
  compileExpression,
  conjunctsOf,
  mapOperands,
  parseDuration,
  partsOf,
  quote,
  readNumber,
  suggest,
  toText,
  untyped,
  type Evaluate,
  type Expression,
  type LookupTables,
  type Match,
  type OfferSettings,
  type ParameterValues,
  type ReadableEvent,
  type Test,
  type Value,
} from '../../../../sdk/internal.ts';
import { MatchReader, readWhen } from './match-reader.ts';
import { identityOfChoice, readValue } from './parameters.ts';

const PARAM = 'param';

/** The recipients who chose the same values. The condition is tested once for all of them. */
export interface Cohort {
  readonly values: ParameterValues;
  readonly identity: string;
  readonly members: Set<string>;
  /** All of them have had their message for this key, so until then no match needs to look at each. */
  spent?: { key: string | null; until: number } | undefined;
}

const isParameter = (part: Expression): part is Expression & { kind: 'field' } =>
  part.kind === 'field' && part.path[0] === PARAM;
const readsParameter = (expression: Expression): boolean => partsOf(expression).some(isParameter);
const readsMatch = (expression: Expression): boolean =>
  partsOf(expression).some(
    (part) =>
      ['property', 'aggregate'].includes(part.kind) ||
      (part.kind === 'field' && !isParameter(part)) ||
      // These read the event, or a table that may change.
      (part.kind === 'call' && !['upper', 'lower', 'abs', 'number', 'concat'].includes(part.name)),
  );

/** Values that could be equal give the same text. The condition has the last word. */
function bucketOf(value: Value): string {
  const text = toText(value);
  return String(readNumber(text) ?? text.toLowerCase());
}

/** Makes `param.x` a name of its own, so that its text can be untyped, as text that a person typed is. */
function flatten(expression: Expression): Expression {
  return isParameter(expression)
    ? { kind: 'field', path: [`\0${expression.path[1]}`] }
    : mapOperands(expression, flatten);
}

class ChoiceReader extends MatchReader {
  values: ParameterValues = {};

  override field(name: string): Value {
    return name[0] === '\0' ? untyped(this.values[name.slice(1)] ?? null) : super.field(name);
  }
}

const NO_MATCH: Match = { id: '', subscription: '', topic: '', time: '', key: null, fields: {}, events: [] };

function checkParameters({ parameters }: OfferSettings): void {
  for (const [index, parameter] of parameters.entries()) {
    const { name } = parameter;
    const earlier = parameters.slice(0, index);
    if (name === '__proto__' || earlier.some((each) => each.name === name))
      throw new InputError(`The name ${quote(name)} is taken. Give that parameter another.`);
    if (parameter.default !== undefined) readValue(parameter, parameter.default);
    else if (earlier.some((each) => each.default !== undefined))
      throw new InputError(
        `${name} has no default, and a text gives values in order. Put it before those that have one.`,
      );
  }
}

function readPer(oncePer: string): number | 'day' | undefined {
  try {
    return oncePer === '' ? undefined : oncePer.toLowerCase() === 'day' ? 'day' : parseDuration(oncePer);
  } catch {
    throw new InputError(`oncePer cannot be ${quote(oncePer)}. Write a duration such as 1h, or day.`);
  }
}

/**
 * An offer and all who chose it. One subscription feeds it however many they are: their values are data beside one
 * compiled condition, and each `field = param.x` in that condition is an index, so a match meets only the cohorts that
 * could want it.
 */
export class Offer {
  readonly per: number | 'day' | undefined;
  choiceCount = 0;
  /** By their values, as JSON. */
  readonly cohorts = new Map<string, Cohort>();
  private readonly buckets = new Map<string, Set<Cohort>>();
  private readonly test: Test | undefined;
  private readonly index: { match: Evaluate[]; choice: Evaluate[] } = { match: [], choice: [] };

  /** Throws an `InputError`. */
  constructor(
    readonly settings: OfferSettings,
    tables: LookupTables,
  ) {
    checkParameters(settings);
    this.per = readPer(settings.oncePer.trim());
    if (!settings.when.trim()) return;
    const when = readWhen(settings.when);
    const names = settings.parameters.map(({ name }) => name);
    for (const { path } of partsOf(when).filter(isParameter)) {
      const name = path.slice(1).join('.');
      if (!names.includes(name))
        throw new InputError(`when reads ${PARAM}.${name}, and there is no such parameter. ${suggest(name, names)}`);
    }
    this.test = compileCondition(flatten(when), { tables });
    for (const part of conjunctsOf(when)) {
      if (part.kind !== 'compare' || part.operator !== '=') continue;
      const [choice, match] = readsParameter(part.left) ? [part.left, part.right] : [part.right, part.left];
      if (!readsParameter(choice) || readsMatch(choice) || readsParameter(match)) continue;
      this.index.choice.push(compileExpression(flatten(choice)));
      this.index.match.push(compileExpression(match, { tables }));
    }
  }

  cohortOf(values: ParameterValues): Cohort | undefined {
    return this.cohorts.get(JSON.stringify(values));
  }

  add(id: string, values: ParameterValues): void {
    let cohort = this.cohortOf(values);
    if (!cohort) {
      cohort = { values, identity: identityOfChoice(this.settings, values), members: new Set() };
      this.cohorts.set(JSON.stringify(values), cohort);
      const bucket = this.bucketFor(values);
      this.buckets.set(bucket, (this.buckets.get(bucket) ?? new Set<Cohort>()).add(cohort));
    }
    cohort.members.add(id);
    cohort.spent = undefined;
    this.choiceCount++;
  }

  remove(id: string, values: ParameterValues): void {
    const cohort = this.cohortOf(values);
    if (!cohort?.members.delete(id)) return;
    this.choiceCount--;
    if (cohort.members.size) return;
    this.cohorts.delete(JSON.stringify(values));
    const bucket = this.bucketFor(values);
    this.buckets.get(bucket)!.delete(cohort);
    if (!this.buckets.get(bucket)!.size) this.buckets.delete(bucket);
  }

  /** The cohorts whose values this match meets. */
  *wanting(match: Match): Generator<Cohort> {
    const reader = new ChoiceReader(match);
    for (const cohort of this.buckets.get(bucketAmong(this.index.match, reader)) ?? []) {
      reader.values = cohort.values;
      if (!this.test || this.test(reader)) yield cohort;
    }
  }

  private bucketFor(values: ParameterValues): string {
    return bucketAmong(this.index.choice, Object.assign(new ChoiceReader(NO_MATCH), { values }));
  }
}

const bucketAmong = (sides: readonly Evaluate[], reader: ReadableEvent): string =>
  sides.map((side) => bucketOf(side(reader))).join('\n');
