// Every row of the comparison, in the table's order. A row is { id, work, target, run({ repeats, seconds }) }, and `run` gives
// results: { what, tocsin, other, otherName, unit, ratio, met }. The chart shows those that also have a `goal` for their ratio,
// which is a floor unless `atMost` is set. `rest` may list the other peers, as { name, value }.
import { rows as wire } from './wire.js';

export const rows = [...wire];
