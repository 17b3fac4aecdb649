import { incidents, type Scenario, type Simulated } from './scenario.ts';

const USERS = 40;

/**
 * Users who sign in, and sometimes mistype. Now and then one address fails 6 to 12 times in a row and then gets in.
 * The addresses are those that RFC 5737 keeps for documentation.
 */
export const logins: Scenario = (random) => {
  const burst = incidents(random, { first: [15, 25], apart: [60, 150], lasting: [7, 13] });
  const nextIntruder = (): Simulated['data'] => ({
    user: `user-${random.between(1, USERS)}`,
    ip: `203.0.113.${random.between(1, 254)}`,
  });
  let intruder = nextIntruder();

  return () => {
    const events: Simulated[] = [];
    if (random.chance(0.8)) {
      const number = random.between(1, USERS);
      const ip = `${number % 2 ? '192.0.2' : '198.51.100'}.${10 + number}`;
      events.push({ topic: random.chance(0.08) ? 'failed' : 'accepted', data: { user: `user-${number}`, ip } });
    }
    const left = burst();
    if (left > 0) events.push({ topic: left === 1 ? 'accepted' : 'failed', data: intruder });
    if (left === 1) intruder = nextIntruder();
    return events;
  };
};
