import { incidents, type Scenario, type Simulated } from './scenario.ts';

const MACHINES = ['press-1', 'press-2', 'press-3', 'press-4'];
const OVERHEATED = 102;
const HEARTBEAT_SECONDS = 5;

/** Presses that run at 60 to 75 degrees. Now and then one climbs past 90, and now and then one's heartbeat stops. */
export const factory: Scenario = (random) => {
  const machines = MACHINES.map((name) => {
    const usual = random.between(62, 72);
    return { name, usual, value: usual };
  });
  const overheating = incidents(random, { first: [10, 20], apart: [60, 150], lasting: [25, 40] });
  const outage = incidents(random, { first: [25, 40], apart: [90, 200], lasting: [40, 70] });
  let [hot, silent] = [random.pick(machines), random.pick(machines)];
  let second = 0;

  return () => {
    const [isHot, isSilent] = [overheating() > 0, outage() > 0];
    if (!isHot) hot = random.pick(machines);
    if (!isSilent) silent = random.pick(machines);
    second++;
    return machines.flatMap((machine, index) => {
      const target = isHot && machine === hot ? OVERHEATED : machine.usual;
      machine.value += (target - machine.value) * 0.12 + random.noise(0.8);
      const events: Simulated[] = [
        { topic: 'temperature', data: { machine: machine.name, value: Math.round(machine.value * 10) / 10 } },
      ];
      if (second % HEARTBEAT_SECONDS === index && !(isSilent && machine === silent)) {
        events.push({ topic: 'heartbeat', data: { machine: machine.name } });
      }
      return events;
    });
  };
};
