// Every row of the comparison, in the table's order. A row is { id, work, target, run({ repeats, seconds }) }, and `run` gives
// results: { what, tocsin, other, otherName, unit, ratio, met }. The chart shows those that also have a `goal` for their ratio,
// which is a floor unless `atMost` is set. `rest` may list the other peers, as { name, value }.
import { rows as conditions } from './conditions.js';
import { rows as engines } from './engines.js';
import { rows as idle } from './idle.js';
import { rows as patterns } from './patterns.js';
import { rows as records } from './records.js';
import { rows as scaling } from './scaling.js';
import { rows as waiting } from './waiting.js';
import { rows as wire } from './wire.js';

export const rows = [...engines, ...scaling, ...waiting, ...patterns, ...wire, ...conditions, ...records, ...idle];
