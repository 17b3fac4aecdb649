import { incidents, type Scenario } from './scenario.ts';

const SYMBOLS = ['ACME', 'GIZMO', 'SPROCKET', 'WIDGET'];

/** Prices that wander, and drift back to where they began. Now and then one runs up or down by some 5 to 12 percent. */
export const stocks: Scenario = (random) => {
  const shares = SYMBOLS.map((symbol) => {
    const opening = random.between(20, 200);
    return { symbol, opening, price: opening };
  });
  const run = incidents(random, { first: [20, 30], apart: [60, 150], lasting: [8, 15] });
  const nextRun = (): { symbol: string; step: number } => ({
    symbol: random.pick(SYMBOLS),
    step: random.pick([0.008, -0.008]),
  });
  let running = nextRun();

  return () => {
    const isRun = run() > 0;
    if (!isRun) running = nextRun();
    return shares.flatMap((share) => {
      const { symbol, opening, price: before } = share;
      const push = isRun && symbol === running.symbol ? running.step : 0;
      if (push === 0 && random.chance(0.4)) return [];
      const moved = before * (1 + push + random.noise(0.003)) + (opening - before) * 0.01;
      const price = (share.price = Math.round(moved * 100) / 100);
      const change = Math.round((price / opening - 1) * 10_000) / 100;
      const volume = 100 * random.between(1, 30) * (push === 0 ? 1 : 5);
      return [{ topic: 'trade', data: { symbol, price, change, volume } }];
    });
  };
};
