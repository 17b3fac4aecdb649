import { asNumber, asText, narrow, readNumber, type Value } from '../value.ts';
import type { Apply, Functions, LanguageFunction } from './function.ts';

const EARTH_RADIUS_KM = 6371.0088;

function ofNumber(name: string, summary: string, apply: (number: number) => number): LanguageFunction {
  const make = (): Apply => (args) => {
    const number = asNumber(args[0]!);
    if (typeof number === 'bigint') return name === 'abs' && number < 0 ? -number : number;
    return number === undefined ? null : apply(number) + 0;
  };
  return { usage: `${name}(number)`, summary, takes: [1, 1], make };
}

/** What has no finite result, such as the root of a negative number, is NULL. */
function ofDoubles(usage: string, summary: string, apply: (...numbers: number[]) => number): LanguageFunction {
  const count = usage.split(',').length;
  const make = (): Apply => (args) => {
    const numbers = args.map((value) => Number(asNumber(value)));
    const result = numbers.some(Number.isNaN) ? NaN : apply(...numbers);
    return Number.isFinite(result) ? result + 0 : null;
  };
  return { usage, summary, takes: [count, count], make };
}

function wholeOf(value: Value): bigint | undefined {
  const number = asNumber(value);
  return typeof number === 'bigint' || Number.isInteger(number) ? BigInt(number!) : undefined;
}

/** As big integers, since JavaScript's own operators see only 32 bits. */
function ofBits(usage: string, summary: string, apply: (a: bigint, b: bigint) => Value): LanguageFunction {
  const make = (): Apply => (args) => {
    const [a, b] = args.map(wholeOf);
    return a === undefined || b === undefined ? null : apply(a, b);
  };
  return { usage, summary, takes: [2, 2], make };
}

const round: Apply = ([value, digits = 0]) => {
  const number = asNumber(value!);
  const places = asNumber(digits);
  if (number === undefined || places === undefined) return null;
  if (typeof number === 'bigint') return number;
  // Shifting the decimal point in the text avoids the error of multiplying: 1.005 * 100 is 100.49999.
  const shift = (x: number, by: number): number => {
    const [mantissa, exponent] = x.toExponential().split('e');
    return Number(`${mantissa}e${Number(exponent) + by}`);
  };
  const by = Math.trunc(Number(places));
  const result = Math.sign(number) * shift(Math.round(shift(Math.abs(number), by)), -by);
  return Number.isFinite(result) ? result + 0 : number;
};

const distance: Apply = (args) => {
  const radians = args.map((degrees) => (Number(asNumber(degrees)) * Math.PI) / 180);
  const [lat1, lon1, lat2, lon2] = radians as [number, number, number, number];
  const haversine =
    Math.sin((lat2 - lat1) / 2) ** 2 + Math.cos(lat1) * Math.cos(lat2) * Math.sin((lon2 - lon1) / 2) ** 2;
  const km = 2 * EARTH_RADIUS_KM * Math.asin(Math.min(1, Math.sqrt(haversine)));
  return Number.isNaN(km) ? null : km;
};

export const OF_NUMBERS: Functions = {
  abs: ofNumber('abs', 'The number without its sign', Math.abs),
  floor: ofNumber('floor', 'The number rounded down', Math.floor),
  ceil: ofNumber('ceil', 'The number rounded up', Math.ceil),
  round: {
    usage: 'round(number) or round(number, digits)',
    summary: 'The nearest number; halves go away from zero',
    takes: [1, 2],
    make: () => round,
  },
  number: {
    usage: 'number(text)',
    summary: 'Text read as a number',
    takes: [1, 1],
    make: () => (args) => asNumber(args[0]!) ?? readNumber(asText(args[0]!) ?? '') ?? null,
  },
  sqrt: ofDoubles('sqrt(number)', 'The square root', Math.sqrt),
  power: ofDoubles('power(base, exponent)', 'The base raised to the exponent', Math.pow),
  ln: ofDoubles('ln(number)', 'The natural logarithm', Math.log),
  bitand: ofBits('bitand(a, b)', 'The bits that are set in both', (a, b) => narrow(a & b)),
  bitor: ofBits('bitor(a, b)', 'The bits that are set in either', (a, b) => narrow(a | b)),
  bitxor: ofBits('bitxor(a, b)', 'The bits that are set in just one', (a, b) => narrow(a ^ b)),
  bit: {
    ...ofBits('bit(number, n)', 'Whether bit n, from 0, is set', (a, n) => (n < 0n ? null : ((a >> n) & 1n) === 1n)),
    fault: ([, n]) =>
      typeof n === 'number' && (n < 0 || n % 1) ? 'Bits count from 0, the lowest. Give a whole number.' : undefined,
  },
  distance: {
    usage: 'distance(lat, lon, lat, lon)',
    summary: 'Kilometres between two places, over the surface',
    takes: [4, 4],
    make: () => distance,
  },
};
