const REGIONS = ['north', 'south', 'east', 'west'];

/** Made-up conditions. `r` gives random numbers. Of `n` such conditions, an event meets about one, whatever `n` is. */
export const SHAPES = {
  equality: (r, n) => `region = '${REGIONS[r(4)]}' AND symbol = 'S${r(n / 4)}' AND price > ${r(100)}`,
  range: (r, n) => ((low) => `level >= ${low} AND level < ${low + 1 + r(20)}`)(r(10 * n)),
  sets: (r, n) => `product IN ('P${r(2 * n)}', 'P${r(2 * n)}', 'P${r(2 * n)}') AND price <= ${r(100)}`,
  or: (r, n) => `(account = ${r(n)} OR product = 'P${r(2 * n)}') AND (price > ${r(100)} OR region = 'east')`,
  'many ORs': (r, n) =>
    `(account = ${r(n)} OR symbol = 'S${r(n)}') AND (price > ${r(100)} OR region = 'east') AND ` +
    `(level > ${r(10) * n} OR region = 'west') AND (price < ${r(100)} OR level < ${r(10) * n})`,
};

const MIX = ['equality', 'range', 'sets', 'equality', 'range', 'sets', 'equality', 'or'];

export const mixed = (r, n) => SHAPES[MIX[r(MIX.length)]](r, n);

export const dataFor = (r, n) => ({
  region: REGIONS[r(4)],
  symbol: `S${r(n / 4)}`,
  product: `P${r(2 * n)}`,
  price: r(100),
  level: r(10 * n),
  account: r(n),
});
