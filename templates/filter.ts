import { asTruth, defineService, type Compile, type ConditionIndex, type Evaluate } from 'tocsin/sdk';

/** Tests every condition. To do better, take conditions apart with `toFormula`, and index them with `PredicateLookup`. */
function createIndex<Target>(compile: Compile): ConditionIndex<Target> {
  const conditions = new Map<Target, Evaluate>();
  return {
    add: (condition, target) => void conditions.set(target, compile(condition)),
    remove: (target) => void conditions.delete(target),
    match(event, found) {
      for (const [target, evaluate] of conditions) if (asTruth(evaluate(event))) found.push(target);
    },
  };
}

export default [
  defineService({
    manifest: {
      kind: 'filter',
      name: 'example',
      version: '1.0.0',
      summary: 'Tests every condition',
      runtimes: ['node'],
    },
    start: () => ({ createIndex }),
  }),
];
