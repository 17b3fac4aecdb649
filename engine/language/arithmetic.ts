import { narrow, type Numeric } from './value.ts';

export type Arithmetic = '+' | '-' | '*' | '/' | '%';

const isWhole = (number: Numeric): boolean => typeof number === 'bigint' || Number.isSafeInteger(number);

/** Past this an exact product serves nobody, and repeated products would grow without bound. */
export const LARGEST_EXACT = 1e38;

function roughly(operator: Arithmetic, a: number, b: number): number {
  return operator === '+'
    ? a + b
    : operator === '-'
      ? a - b
      : operator === '*'
        ? a * b
        : operator === '/'
          ? a / b
          : (a % b) + 0;
}

/** Whole numbers stay exact past 2^53. What has no finite result, such as a division by zero, is NULL. */
export function calculate(operator: Arithmetic, a: Numeric, b: Numeric): Numeric | null {
  const rough = roughly(operator, Number(a), Number(b));
  if (!Number.isFinite(rough)) return null;
  const size = Math.abs(rough);
  const small = typeof a === 'number' && typeof b === 'number' && size <= Number.MAX_SAFE_INTEGER;
  if (small || size > LARGEST_EXACT || !isWhole(a) || !isWhole(b)) return rough;
  const [x, y] = [BigInt(a), BigInt(b)];
  if (operator === '%') return narrow(x % y);
  if (operator === '/') return x % y === 0n ? narrow(x / y) : rough;
  return narrow(operator === '+' ? x + y : operator === '-' ? x - y : x * y);
}
