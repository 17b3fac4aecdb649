export function percentOf(part: number, whole: number): number {
  return Math.min(100, Math.max(0, Math.round((1000 * part) / whole) / 10));
}

/** As `df` counts: what is reserved for the system is neither used nor free, so 100 percent means that nothing is left. */
export function usage(
  used: number,
  free: number,
  total: number,
): Record<'percent' | 'used' | 'free' | 'total', number> {
  return { percent: percentOf(used, used + free), used, free, total };
}
