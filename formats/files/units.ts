/** The units that may follow a number in a cell. A list, since "12 Main St" and "3a" look just the same. */

export interface Unit {
  symbol: string;
  /** Units of one quantity can be turned into one another. */
  quantity: string;
  /** An amount of the quantity's base unit is `number * scale + shift`. */
  scale: number;
  shift: number;
}

const METRIC = { n: 1e-9, µ: 1e-6, u: 1e-6, m: 1e-3, k: 1e3, M: 1e6, G: 1e9 };
const LARGE = { k: 1e3, K: 1e3, M: 1e6, G: 1e9, T: 1e12, P: 1e15 };
const BINARY = { Ki: 2 ** 10, Mi: 2 ** 20, Gi: 2 ** 30, Ti: 2 ** 40, Pi: 2 ** 50 };

/** As dashboards shorten a plain count. */
export const COUNT = 'count';

const UNITS = new Map<string, Unit>();

/** Each key lists the symbols of one scale. */
function define(quantity: string, scales: Record<string, number>, prefixes: Record<string, number> = {}): void {
  for (const [symbols, size] of Object.entries(scales))
    for (const base of symbols.split(' '))
      for (const [prefix, factor] of Object.entries({ '': 1, ...prefixes }))
        UNITS.set(prefix + base, { symbol: prefix + base, quantity, scale: size * factor, shift: 0 });
}

for (const symbol of ['V', 'A', 'W', 'VA', 'var', 'varh', 'Ah', 'Hz', 'Ω', 'S/cm', 'Sv/h', 'g/m3', 'g/L', 'W/m2'])
  define(symbol, { [symbol]: 1 }, METRIC);
for (const symbol of ['°', 'dB', 'dBm', 'dBA', 'rpm', 'RPM', 'bpm', 'fps', 'pH', 'NTU', 'm2', 'Nm', 'mm/h', 'in/h'])
  define(symbol, { [symbol]: 1 });
define('share', { '% %RH %rh': 1, '‰': 0.1, ppm: 1e-4, ppb: 1e-7 });
define('light', { 'lx lux': 1 }, { k: 1e3 });
define('energy', { Wh: 3600, J: 1 }, METRIC);
define('energy', { 'kwh KWh KWH': 3.6e6, kcal: 4184 });
define('time', { ns: 1e-9, 'µs us': 1e-6, 'ms msec': 1e-3, 's sec secs second seconds': 1 });
define('time', { 'min mins minute minutes': 60, 'h hr hrs hour hours': 3600, 'd day days': 86_400 });
define('time', { 'week weeks': 604_800, 'year years': 31_536_000 });
define('data', { B: 8, 'b bit': 1 }, { ...LARGE, ...BINARY });
define('data', { 'byte bytes': 8 });
define('data rate', { 'B/s Bps': 8, 'b/s bps bit/s': 1 }, { ...LARGE, ...BINARY });
define('rate', { 'req/s ops/s io/s p/s rps': 1, 'req/min ops/min': 1 / 60 }, { k: 1e3 });
define('length', { m: 1 }, { n: 1e-9, µ: 1e-6, m: 1e-3, c: 1e-2, k: 1e3 });
define('length', { in: 0.0254, ft: 0.3048, mi: 1609.344 });
define('mass', { µg: 1e-6, mg: 1e-3, g: 1, kg: 1e3, t: 1e6, oz: 28.349523125, 'lb lbs': 453.59237 });
define('volume', { 'ml mL': 1e-3, 'l L': 1, m3: 1e3 });
define('flow', { 'l/s L/s': 3600, 'l/min L/min': 60, 'l/h L/h': 1, 'm3/h': 1e3 });
define('speed', { 'm/s': 3.6, 'km/h kph': 1, mph: 1.609344, 'kn kt kts knots': 1.852 });
define('pressure', {
  Pa: 1,
  'hPa mbar': 100,
  kPa: 1e3,
  MPa: 1e6,
  bar: 1e5,
  psi: 6894.757,
  inHg: 3386.389,
  mmHg: 133.322,
});
define(COUNT, { 'k K': 1e3, Mil: 1e6, Bil: 1e9, Tri: 1e12 });
for (const degree of ['°', '']) {
  UNITS.set(`${degree}C`, { symbol: '°C', quantity: 'temperature', scale: 1, shift: 0 });
  UNITS.set(`${degree}F`, { symbol: '°F', quantity: 'temperature', scale: 5 / 9, shift: -160 / 9 });
}

/** Each of the signs for a degree, for micro and for a power has several forms. */
export function unitNamed(symbol: string): Unit | undefined {
  return (
    UNITS.get(symbol) ??
    UNITS.get(
      symbol
        .replace(/[º˚°] ?/, '°')
        .normalize('NFKC')
        .replace('μ', 'µ'),
    )
  );
}

/** The number, which is in one unit, in another of the same quantity. */
export function convert(number: string, from: Unit, to: Unit): string {
  if (from.scale === to.scale) return number;
  const base = Number((Number(number) * from.scale).toPrecision(15)) + Number(from.shift.toPrecision(15));
  // The last digits would only show that binary fractions are not exact.
  return String(Number(((base - to.shift) / to.scale).toPrecision(13)));
}
