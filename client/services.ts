/** The client's composition root: the meta-services whose code it has. The broker says which of them run. */
import type { Factory } from '../sdk/internal.ts';
import { cloudEventsAdapter } from '../meta-services/adapters/cloudevents/index.ts';
import { objectAdapter } from '../meta-services/adapters/object/index.ts';
import { recordAdapter } from '../meta-services/adapters/record/index.ts';
import { tupleAdapter } from '../meta-services/adapters/tuple/index.ts';
import { automatonDetector } from '../meta-services/detectors/automaton/index.ts';
import { treeDetector } from '../meta-services/detectors/tree/index.ts';
import { bddFilter } from '../meta-services/filters/bdd/index.ts';
import { goughFilter } from '../meta-services/filters/gough/index.ts';
import { predicateFilter } from '../meta-services/filters/predicate/index.ts';
import { changeOperator } from '../meta-services/operators/change/index.ts';
import { repeatOperator } from '../meta-services/operators/repeat/index.ts';
import { runOperator } from '../meta-services/operators/run/index.ts';
import { silenceOperator } from '../meta-services/operators/silence/index.ts';
import { stateOperator } from '../meta-services/operators/state/index.ts';
import { windowOperator } from '../meta-services/operators/window/index.ts';
import { xorOperator } from '../meta-services/operators/xor/index.ts';
import { xpathOperator } from '../meta-services/operators/xpath/index.ts';

/** The adapters are in the broker's order, which settles who reads a body that two fit equally. */
export const BUILT_IN: readonly Factory[] = [
  ...[objectAdapter, tupleAdapter, cloudEventsAdapter, recordAdapter],
  ...[predicateFilter, goughFilter, bddFilter],
  ...[repeatOperator, silenceOperator, xorOperator, stateOperator, changeOperator, windowOperator],
  ...[runOperator, xpathOperator],
  ...[automatonDetector, treeDetector],
];
