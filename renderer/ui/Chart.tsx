import 'uplot/dist/uPlot.min.css';
import './chart.css';
import { useEffect, useRef, type ReactNode } from 'react';
import uPlot from 'uplot';
import { useTheme } from '../app/theme.ts';
import { formatNumber } from './format.ts';

/** Design tokens, in the order that lines take them. */
export const LINE_COLOURS = ['accent', 'good', 'wait', 'operator', 'bad', 'event', 'muted', 'text'];

const DAY = 86_400_000;

/** A canvas cannot read a token, and `light-dark()` is resolved only where the token is used. */
export function colourOf(token: string): string {
  const probe = document.body.appendChild(document.createElement('span'));
  probe.style.color = `var(--${token})`;
  const { color } = getComputedStyle(probe);
  probe.remove();
  return color;
}

function tickTexts(_plot: uPlot, ticks: number[], _axis: number, _space: number, step: number): string[] {
  const clock = { hour: '2-digit', minute: '2-digit', hourCycle: 'h23' } as const;
  const format = new Intl.DateTimeFormat('en-GB', {
    ...(step >= DAY / 4 && { day: 'numeric', month: 'short' }),
    ...(step < DAY && clock),
    ...(step < 60_000 && { second: '2-digit' }),
    ...(step < 1000 && { fractionalSecondDigits: 1 }),
  });
  return ticks.map((tick) => format.format(tick));
}

interface ChartProps {
  /** What a screen reader says of it. */
  label: string;
  names: string[];
  /** Times in epoch milliseconds, and then the values of each line. */
  data: uPlot.AlignedData;
  /** For rates: filled, and from zero. */
  area?: boolean;
}

function optionsFor(names: string[], area: boolean): Omit<uPlot.Options, 'width' | 'height'> {
  const grid = { stroke: colourOf('line'), width: 1 };
  const axis = { stroke: colourOf('muted'), font: '11px "Inter Variable", sans-serif', grid, ticks: { show: false } };
  const line = (label: string, index: number): uPlot.Series => {
    const stroke = colourOf(LINE_COLOURS[index % LINE_COLOURS.length]!);
    const fill = area ? stroke.replace(')', ' / 0.1)').replaceAll(',', '') : undefined;
    const value = (_plot: uPlot, number: number | null): string => (number === null ? '' : formatNumber(number));
    return { label, stroke, fill, value, width: 1.5, spanGaps: true, points: area ? { show: false } : { size: 4 } };
  };
  return {
    ms: 1,
    padding: [10, 24, 0, 0],
    cursor: { y: false, drag: { x: false } },
    scales: area ? { y: { range: (_plot, _least, most) => [0, Math.max(most * 1.15, 1)] } } : {},
    axes: [
      { ...axis, size: 26, space: 80, values: tickTexts },
      { ...axis, size: 52, values: (_plot, ticks) => ticks.map(formatNumber) },
    ],
    series: [
      { label: ' ', value: (_plot, time) => (time ? new Date(time).toLocaleTimeString('en-GB') : '') },
      ...names.map(line),
    ],
  };
}

/** Lines over time. It fills its parent. */
export function Chart({ label, names, data, area = false }: ChartProps): ReactNode {
  const frame = useRef<HTMLDivElement>(null);
  const plot = useRef<uPlot>(null);
  const theme = useTheme();
  const lines = JSON.stringify(names);
  useEffect(() => {
    const element = frame.current!;
    const names = JSON.parse(lines) as string[];
    const none = [[], ...names.map(() => [])] as uPlot.AlignedData;
    const made = new uPlot({ ...optionsFor(names, area), width: 0, height: 0 }, none, element);
    const fit = (): void => {
      const legend = element.querySelector<HTMLElement>('.u-legend')!.offsetHeight;
      made.setSize({ width: element.clientWidth, height: element.clientHeight - legend });
    };
    const observer = new ResizeObserver(fit);
    observer.observe(element);
    plot.current = made;
    return () => {
      observer.disconnect();
      made.destroy();
    };
  }, [lines, area, theme]);
  useEffect(() => plot.current!.setData(data), [data, lines, area, theme]);
  return <div ref={frame} className="chart" role="img" aria-label={label} />;
}
