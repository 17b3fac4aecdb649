/**
 * The language, read as plainly as it can be: nothing is dropped early, nothing is indexed, and every combination is
 * tried. It shares only the parser and the evaluator of expressions with the engine, so that the two can disagree.
 */
import {
  compileCondition,
  compileExpression,
  fieldOf,
  identityOf,
  toData,
  toText,
  topicMatches,
  type Subscription,
} from '../../engine/language/index.ts';

export type Row = { id: string; topic: string; time: number; [field: string]: unknown };

/** Events and passing deadlines form one order, and `step` counts along it. */
type Moment = { time: number; step: number };
type Seen = Moment & { id: string; topic: string; field(name: string): unknown };
type Place = { node: number; event: Seen };
/** `places` are what aliases read, which is more than `events` where there is a window. */
type Occurrence = { events: Seen[]; places: Place[]; begin: Moment; end: Moment; cleared?: boolean };

const byStep = (a, b) => a.step - b.step;
const product = (lists) => lists.reduce((all, list) => all.flatMap((row) => list.map((x) => [...row, x])), [[]]);
const placesOf = (parts: Occurrence[]): Place[] =>
  parts
    .flatMap(({ places }) => places)
    .filter((a, i, all) => all.findIndex((b) => a.node === b.node && a.event === b.event) === i)
    .sort((a, b) => byStep(a.event, b.event) || a.node - b.node);

const formats = new Map();

/** Equal for two times in one hour, day, week or month of a zone's calendar. */
export function periodOf(time: number, unit: string, timeZone: string) {
  if (!formats.has(timeZone))
    formats.set(timeZone, new Intl.DateTimeFormat('sv', { timeZone, dateStyle: 'short', timeStyle: 'long' }));
  const [day, clock, offset] = formats.get(timeZone).format(time).split(' ');
  const week = Math.floor((Date.parse(day) / 86_400_000 + 3) / 7);
  return { hour: `${day} ${clock.slice(0, 2)} ${offset}`, day, week, month: day.slice(0, 7) }[unit];
}

export function endOfPeriod(time: number, unit: string, zone: string) {
  let [inside, outside] = [time, time + 32 * 86_400_000];
  while (outside - inside > 1) {
    const middle = Math.floor((inside + outside) / 2);
    if (periodOf(middle, unit, zone) === periodOf(time, unit, zone)) inside = middle;
    else outside = middle;
  }
  return outside;
}

/** The matches of one subscription over rows in order of time. `occurred` hears of each occurrence of each node. */
export function oracle(
  subscription: Subscription,
  rows: Row[],
  until: number,
  occurred = (_node, _count) => undefined,
) {
  const environment = { aliases: subscription.aliases };
  const holds = (test, event, places = []) => !test || compileCondition(test, environment)(event, places);
  const valueOf = (expression, event, places = []) => compileExpression(expression, environment)(event, places);
  const truthOf = (test, { events, places }: Occurrence) =>
    compileExpression(test, { ...environment, unknowns: true })(events.at(-1), places);
  const passes = (guard, { events, places }: Occurrence) => holds(guard, events.at(-1), places);

  let now: Moment = { time: rows[0]?.time ?? 0, step: 0 };
  let deadlines: { time: number; node; key; pass(): Occurrence[] }[] = [];
  /** Every event that has reached an `<event>` node, with its key there. */
  const arrivals: { node; key; event: Seen }[] = [];

  const join = (parts: Occurrence[]): Occurrence => ({
    events: [...new Set(parts.flatMap(({ events }) => events))].sort(byStep),
    places: placesOf(parts),
    begin: parts.map(({ begin }) => begin).sort(byStep)[0] ?? now,
    end: now,
  });

  /** With `isLate` it passes after the node's other deadlines of that time. */
  function setDeadline(node, key, time, pass, isLate = false) {
    const deadline = { time, node, key, pass, isLate };
    deadlines.push(deadline);
    return () => void (deadlines = deadlines.filter((other) => other !== deadline));
  }

  function combining(node, key) {
    const musts = node.children.filter(({ kind }) => kind !== 'not');
    const nots = node.children.filter(({ kind }) => kind === 'not');
    const mustsBefore = (not) => musts.filter(({ index }) => index < not.index).length;
    const lastNots = nots.filter((not) => mustsBefore(not) === musts.length);
    const usesUp = ['chronicle', 'cumulative'].includes(node.context) && !(musts.length === 1 && lastNots.length);
    const used = new Set<Seen>();
    const unused = ({ events }) => !events.some((event) => used.has(event));
    let waiting: Occurrence[][] = musts.map(() => []);

    const forbids = (not, earlier: Occurrence[], own: Seen[], lies: (event: Seen) => boolean) =>
      arrivals.some(
        (arrival) =>
          not.children.includes(arrival.node) &&
          (arrival.node.by === '*' || arrival.key === key) &&
          !own.includes(arrival.event) &&
          lies(arrival.event) &&
          holds(arrival.node.correlation, arrival.event, placesOf(earlier)),
      );

    function isCandidate(parts: Occurrence[]) {
      const whole = join(parts);
      if (whole.events.length !== parts.flatMap(({ events }) => events).length) return false;
      if (node.kind === 'seq' && parts.some((part, i) => i > 0 && parts[i - 1].end.step >= part.begin.step))
        return false;
      if (parts.some((part, i) => !holds(musts[i].correlation, part.events[0], placesOf(parts.slice(0, i)))))
        return false;
      if (now.time - whole.begin.time >= node.within || !passes(node.guard, whole)) return false;
      return !nots.some((not) => {
        const i = mustsBefore(not);
        if (i === musts.length) return false;
        return forbids(not, parts.slice(0, i), whole.events, ({ step, time }) =>
          i === 0
            ? step < whole.begin.step && now.time - time < node.within
            : step > parts[i - 1].end.step && step < parts[i].begin.step,
        );
      });
    }

    function newest(child: number, occurrence: Occurrence): Occurrence[][] {
      const parts = [];
      for (let i = musts.length - 1; i >= 0; i--) {
        const fits = ({ end }) => node.kind === 'and' || end.step < parts[i + 1].begin.step;
        parts[i] = i === child ? occurrence : waiting[i].findLast(fits);
        if (!parts[i]) return [];
      }
      return [parts];
    }

    function complete(child: number, occurrence: Occurrence): Occurrence[] {
      if (!unused(occurrence) || (node.kind === 'seq' && child < musts.length - 1)) return [];
      const candidates = (
        node.context === 'recent'
          ? newest(child, occurrence)
          : product(waiting.map((list, i) => (i === child ? [occurrence] : list.filter(unused))))
      ).filter(isCandidate);
      if (!candidates.length) return [];
      if (node.context === 'continuous' && musts.length > 1) {
        return candidates.flatMap((parts) => {
          const [first] = [...parts.keys()]
            .filter((i) => i !== child)
            .sort((a, b) => byStep(parts[a].begin, parts[b].begin));
          if (!waiting[first].includes(parts[first])) return [];
          waiting[first] = waiting[first].filter((other) => other !== parts[first]);
          return [join(parts)];
        });
      }
      const chosen = { chronicle: [candidates[0]], cumulative: [candidates.flat()] }[node.context] ?? candidates;
      const matches = chosen.map(join);
      if (usesUp) for (const event of matches[0].events) used.add(event);
      return matches;
    }

    function hold(match: Occurrence) {
      setDeadline(node, key, match.begin.time + node.within, () =>
        lastNots.some((not) => forbids(not, [match], match.events, ({ step }) => step > match.end.step))
          ? []
          : [join([match])],
      );
    }

    return (inputs: Occurrence[][]) => {
      const arrived = musts.map((must) => inputs[node.children.indexOf(must)]);
      const matches = arrived.flatMap((list, child) => list.flatMap((occurrence) => complete(child, occurrence)));
      waiting = waiting.map((list, i) => [...list, ...arrived[i]]);
      if (!lastNots.length) return matches;
      matches.forEach(hold);
      return [];
    };
  }

  /** `when`, `for`, `until` and `settle`. A test that `truth` finds unknown changes nothing. */
  function latch(node, key, truth) {
    const { when, until: ending, for: lasting, settle } = node.settings;
    let [alerted, cancel] = [false, undefined];
    const turn = (occurrence: Occurrence) => {
      [alerted, cancel] = [!alerted, undefined];
      return [{ ...occurrence, end: now, cleared: !alerted }];
    };
    const lean = (occurrence: Occurrence, isTurning: boolean) => {
      const wait = alerted ? settle : lasting;
      if (!isTurning) cancel = cancel?.();
      else if (!wait) return turn(occurrence);
      else cancel ??= setDeadline(node, key, now.time + wait, () => turn(occurrence), true);
      return [];
    };
    return {
      hear(occurrence: Occurrence) {
        const met = truth(alerted && ending ? ending : when, occurrence);
        return met === null ? [] : lean(occurrence, alerted && !ending ? !met : met);
      },
      lapse: (occurrence: Occurrence) => lean(occurrence, alerted),
    };
  }

  /** Makes, for one node and one key, the step from what its children gave to what it gives. */
  const meanings: Record<string, (node, key) => (inputs: Occurrence[][]) => Occurrence[]> = {
    seq: combining,
    and: combining,
    not: () => () => [],
    event: (node, key) => () =>
      arrivals
        .filter((arrival) => arrival.node === node && arrival.key === key && arrival.event.step === now.step)
        .map(({ event }) => ({ events: [event], places: [{ node: node.index, event }], begin: now, end: now })),

    or(node) {
      const given = [];
      return (inputs) =>
        inputs.flatMap((list, child) =>
          list.filter((occurrence) => {
            if (!passes(node.guard, occurrence)) return false;
            const name = `${occurrence.events.map(({ step }) => step)} at ${now.time}`;
            if (given.some((other) => other.name === name && other.child !== child)) return false;
            given.push({ name, child });
            return true;
          }),
        );
    },

    xor(node, key) {
      let saw = [];
      const close = () => {
        const whole = join(saw.map(({ occurrence }) => occurrence));
        const alone = new Set(saw.map(({ child }) => child)).size === 1;
        saw = [];
        return alone && passes(node.guard, whole) ? [whole] : [];
      };
      return (inputs) => {
        const arrived = inputs.flatMap((list, child) => list.map((occurrence) => ({ child, occurrence })));
        if (arrived.length && !saw.length) setDeadline(node, key, now.time + node.settings.within, close);
        saw.push(...arrived);
        return [];
      };
    },

    repeat(node) {
      const { times, within = Infinity } = node.settings;
      let since = [];
      return ([list]) =>
        list.flatMap((occurrence) => {
          since.push(occurrence);
          const whole = join(since.slice(-times));
          if (since.length < times || now.time - whole.begin.time >= within || !passes(node.guard, whole)) return [];
          since = [];
          return [whole];
        });
    },

    silence(node, key) {
      let alerted = false;
      const listen = (parts: Occurrence[]) =>
        setDeadline(node, key, now.time + node.settings.for, () => {
          alerted = passes(node.guard, join(parts));
          return alerted ? [join(parts)] : [];
        });
      let cancel = !subscription.keyed || node.settings.expect?.includes(key) ? listen([]) : undefined;
      return ([list]) =>
        list.flatMap((occurrence) => {
          const ended = alerted ? [{ ...occurrence, cleared: true }] : [];
          alerted = false;
          cancel?.();
          cancel = listen([occurrence]);
          return ended;
        });
    },

    state(node, key) {
      const { hear } = latch(node, key, truthOf);
      let all: Place[] = [];
      return (inputs) => {
        if (!inputs.flat().length) return [];
        all = [...all, ...placesOf(inputs.flat())];
        const isNewest = (place) => all.findLast(({ node }) => node === place.node) === place;
        const events = [...new Set(all.filter(isNewest).map(({ event }) => event))];
        const places = all.map((place) => ({ ...place, isSuperseded: !isNewest(place) }));
        return hear({ events, places, begin: events[0], end: now });
      };
    },

    run(node, key) {
      const { within = Infinity, skip } = node.settings;
      const rows: { event: Seen; reached: number[] }[] = [];
      let start = 0;
      /** The preferred way to go on from these places: the whole of a match, 'open' if that needs a row to come, or nothing. */
      function search(places: Place[], at: number, count: number) {
        const child = node.children[at];
        if (!child) return places.length ? places : undefined;
        const [least, most] = child.place.times;
        const next = start + places.length;
        const row = rows[next];
        if (count < most && !row && now.time - rows[start].event.time < within) return 'open';
        const rowBefore = (back) => rows[next - back]?.event;
        const taken = row && [...places, { node: child.index, event: row.event, rowBefore }];
        const fits =
          count < most &&
          row?.reached.includes(at) &&
          row.event.time - rows[start].event.time < within &&
          holds(child.correlation, row.event, taken);
        return (fits && search(taken, at, count + 1)) || (count >= least ? search(places, at + 1, 0) : undefined);
      }
      let cancel;
      function settle(): Occurrence[] {
        const matches = [];
        for (let places; start < rows.length && (places = search([], 0, 0)) !== 'open';) {
          const events = places?.map(({ event }) => event);
          const match = places && { events, places, begin: events[0], end: now };
          const isTaken = match && passes(node.guard, match);
          if (isTaken) matches.push(match);
          start += isTaken && skip !== 'next' ? events.length : 1;
        }
        cancel?.();
        cancel =
          rows[start] && within < Infinity
            ? setDeadline(node, key, rows[start].event.time + within, settle)
            : undefined;
        return matches;
      }
      return (inputs) => {
        const reached = inputs.flatMap((list, child) => (list.length ? child : []));
        if (!reached.length) return [];
        rows.push({ event: inputs.flat()[0].events[0], reached });
        return settle();
      };
    },

    change(node) {
      const valued = [];
      return ([list]) =>
        list.flatMap((occurrence) => {
          const value = valueOf(node.settings.of, occurrence.events[0], occurrence.places);
          if (value === null) return [];
          const before = valued.at(-1);
          valued.push({ value, occurrence });
          if (!before || identityOf(before.value) === identityOf(value)) return [];
          return [join([before.occurrence, occurrence])].filter((both) => passes(node.guard, both));
        });
    },

    window(node, key) {
      const { over, last, gap, every, when, zone = 'UTC', for: lasting, until: ending, settle } = node.settings;
      const { hear, lapse } = latch(node, key, passes);
      let all: Occurrence[] = [];
      const time = () => now.time - (every ? 1 : 0);
      const inside = () => {
        if (typeof over === 'string')
          return all.filter(({ end }) => periodOf(end.time, over, zone) === periodOf(time(), over, zone));
        return over ? all.filter(({ end }) => time() - end.time < over) : all.slice(last ? -last : 0);
      };
      const look = () => ({ ...join(inside().slice(-1)), places: placesOf(inside()) });
      const after = (period) =>
        typeof period === 'string' ? endOfPeriod(now.time, period, zone) : now.time - (now.time % period) + period;
      let [wasTrue, known, cancel] = [false, false, undefined];
      const tick = () => {
        known = inside().length > 0;
        if (known) setDeadline(node, key, after(every), tick);
        if (lasting || ending || settle) return hear(look());
        const before = wasTrue;
        wasTrue = passes(when, look());
        return wasTrue ? [look()] : before ? [{ ...look(), cleared: true }] : [];
      };
      const endSession = () => {
        const session = look();
        all = [];
        return passes(when, session) ? [session] : [];
      };
      return (inputs) => {
        if (!inputs.flat().length) return [];
        all.push(join(inputs.flat()));
        if (every) {
          if (!known) setDeadline(node, key, after(every), tick);
          known = true;
          return [];
        }
        cancel?.();
        if (gap) cancel = setDeadline(node, key, now.time + gap, endSession);
        const leaves = typeof over === 'string' ? after(over) : now.time + over;
        if (over) cancel = setDeadline(node, key, leaves, () => lapse({ ...join(all.slice(-1)), places: [] }));
        return gap || all.length < last ? [] : hear(look());
      };
    },
  };

  const matches = [];
  const keys = new Map();

  function open(key) {
    if (!keys.has(key)) {
      const steps = subscription.nodes.map((node) => meanings[node.tag](node, key));
      keys.set(key, { steps, outlets: subscription.notify.map(() => ({ last: undefined, alerted: false })) });
    }
    return keys.get(key);
  }

  function heldBack({ limit }, last: number | undefined) {
    if (!limit || last === undefined) return false;
    const day = (time) => new Date(time).toLocaleDateString('en', { timeZone: limit.zone });
    return limit.per === 'day' ? day(last) === day(now.time) : now.time - last < limit.per;
  }

  function publish(key, occurrence: Occurrence) {
    const { events, places, cleared = false } = occurrence;
    for (const [i, notify] of subscription.notify.entries()) {
      const outlet = open(key).outlets[i];
      const sent = cleared
        ? outlet.alerted && notify.cleared
        : passes(notify.when, occurrence) && !heldBack(notify, outlet.last);
      outlet.alerted = !cleared && (sent || outlet.alerted);
      if (!sent) continue;
      if (!cleared) outlet.last = now.time;
      const fields = notify.fields.map(({ name, value }) => [name, toData(valueOf(value, events.at(-1), places))]);
      const ids = events.map(({ id }) => id);
      matches.push({
        topic: notify.topic,
        key,
        time: now.time,
        events: ids,
        fields: Object.fromEntries(fields),
        cleared,
      });
    }
  }

  function stepKey(key, deadline?) {
    const { steps } = open(key);
    const visit = (node): Occurrence[] => {
      const inputs = node.children.map((child) => visit(child).filter(({ cleared }) => !cleared));
      const given = deadline?.node === node ? deadline.pass() : steps[node.index](inputs);
      if (given.length) occurred(node, given.length);
      return given;
    };
    for (const occurrence of visit(subscription.pattern)) publish(key, occurrence);
  }

  function advance(time: number) {
    for (;;) {
      const [next] = deadlines.toSorted(
        (a, b) => a.time - b.time || a.node.index - b.node.index || a.isLate - b.isLate,
      );
      if (!next || next.time > time) return;
      deadlines = deadlines.filter((other) => other !== next);
      now = { time: next.time, step: now.step + 1 };
      stepKey(next.key, next);
    }
  }

  if (!rows.length) return matches;
  if (!subscription.keyed) open(null);
  else
    for (const node of subscription.nodes)
      if (node.kind === 'operator') [node.settings.expect ?? []].flat().forEach(open);

  /** `own` is an item of the row, or the row again. */
  function arrive(row: Row, id: string, own, nodes) {
    now = { time: row.time, step: now.step + 1 };
    const event = { ...now, id, topic: row.topic, field: (name) => fieldOf(name in own ? own : row, name) };
    const touched = new Set();
    for (const node of nodes) {
      if (!holds(node.condition ?? node.each?.condition, event)) continue;
      const parts = node.by === '*' ? [] : node.by.map((part) => valueOf(part, event));
      if (parts.includes(null)) continue;
      const key = parts.length ? parts.map(toText).join('/') : null;
      arrivals.push({ node, key, event });
      if (node.by !== '*') touched.add(key);
    }
    for (const key of touched) stepKey(key);
  }

  for (const row of rows) {
    advance(row.time);
    const nodes = subscription.nodes.filter((node) => node.kind === 'event' && topicMatches(node.topic, row.topic));
    const splitting = nodes.filter(({ each }) => each);
    arrive(
      row,
      row.id,
      row,
      nodes.filter(({ each }) => !each),
    );
    // These subscriptions split only one list, which is a field.
    for (const [at, item] of [row[splitting[0]?.each.list.path[0]] ?? []].flat().entries())
      arrive(row, `${row.id}#${at + 1}`, typeof item === 'object' ? item : { value: item }, splitting);
  }
  advance(until);
  return matches;
}
