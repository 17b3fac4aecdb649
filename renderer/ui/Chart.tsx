import 'uplot/dist/uPlot.min.css';
import './chart.css';
import { useEffect, useEffectEvent, useReducer, useRef, useState, type ReactNode } from 'react';
import { createPortal } from 'react-dom';
import uPlot from 'uplot';
import { useTheme } from './theme.ts';
import { formatDateTime, formatNumber, isToday } from './format.ts';

/** Design tokens, in the order that lines take them. */
export const LINE_COLOURS = ['accent', 'good', 'wait', 'operator', 'bad', 'event', 'muted', 'text'];

const DAY = 86_400_000;
/** The legend's height, as chart.css sets it. */
const LEGEND = 26;
/** In CSS pixels. */
const SHORTEST_DRAG = 5;

/** By theme and token, since finding one makes the browser work out the page's styles at once. */
const colours = new Map<string, string>();

/** A canvas cannot read a token, and `light-dark()` is resolved only where the token is used. */
export function colourOf(token: string): string {
  const key = `${document.documentElement.style.colorScheme} ${token}`;
  if (colours.has(key)) return colours.get(key)!;
  const probe = document.body.appendChild(document.createElement('span'));
  probe.style.color = `var(--${token})`;
  colours.set(key, getComputedStyle(probe).color);
  probe.remove();
  return colours.get(key)!;
}

function tickTexts(_plot: uPlot, ticks: number[], _axis: number, _space: number, step: number): string[] {
  const clock = { hour: '2-digit', minute: '2-digit', hourCycle: 'h23' } as const;
  const date = { day: 'numeric', month: 'short' } as const;
  const format = new Intl.DateTimeFormat('en-GB', {
    ...(step >= DAY && date),
    ...(step < DAY && clock),
    ...(step < 60_000 && { second: '2-digit' }),
    ...(step < 1000 && { fractionalSecondDigits: 1 }),
  });
  // What the ticks leave out stands under the first, and under each at which it changes.
  const rest = new Intl.DateTimeFormat('en-GB', { ...(step < DAY && date), year: 'numeric' });
  const under = ticks.map((tick) => (ticks.every(isToday) ? '' : rest.format(tick)));
  return ticks.map(
    (tick, at) => format.format(tick) + (under[at] && under[at] !== under[at - 1] ? `\n${under[at]}` : ''),
  );
}

interface ChartProps {
  /** What a screen reader says of it. */
  label: string;
  names: string[];
  /** Times in epoch milliseconds, and then the values of each line. */
  data: uPlot.AlignedData;
  /** For rates: filled, and from zero. */
  area?: boolean;
  /** After the values, `data` has the least of each line, and then the greatest. */
  banded?: boolean;
  /** The times at its edges. Without them, those of the data. */
  span?: [from: number, to: number];
  /** Told of a stretch that was dragged across. */
  onNarrow?: (from: number, to: number) => void;
  /** What lies over the lines. It is made anew whenever they are drawn. */
  overlay?: ((plot: Scales) => ReactNode) | undefined;
}

/** Between times or values and CSS pixels, from the top left of the lines' area. */
export type Scales = Pick<uPlot, 'valToPos' | 'posToVal' | 'scales' | 'over'>;

const faded = (colour: string, alpha: number): string => colour.replace(')', ` / ${alpha})`).replaceAll(',', '');
const colourAt = (index: number): string => colourOf(LINE_COLOURS[index % LINE_COLOURS.length]!);

function optionsFor(names: string[], area: boolean, banded: boolean): Omit<uPlot.Options, 'width' | 'height'> {
  const grid = { stroke: colourOf('line'), width: 1 };
  const axis = { stroke: colourOf('muted'), font: '11px "Inter Variable", sans-serif', grid, ticks: { show: false } };
  const line = (label: string, index: number): uPlot.Series => {
    const stroke = colourAt(index);
    const fill = area ? faded(stroke, 0.1) : undefined;
    const value = (_plot: uPlot, number: number | null): string => (number === null ? '' : formatNumber(number));
    return { label, stroke, fill, value, width: 1.5, spanGaps: true, points: area ? { show: false } : { size: 4 } };
  };
  const edge = (): uPlot.Series => ({ class: 'edge', width: 0, spanGaps: true, points: { show: false } });
  const band = (_name: string, index: number): uPlot.Band => ({
    series: [1 + 2 * names.length + index, 1 + names.length + index],
    fill: faded(colourAt(index), 0.28),
  });
  const timeText = (time: number): string =>
    area && Date.now() - time < DAY / 2
      ? new Date(time).toLocaleTimeString('en-GB')
      : formatDateTime(new Date(time).toISOString());
  return {
    ms: 1,
    bands: banded ? names.map(band) : [],
    padding: [10, 24, 0, 0],
    scales: area ? { y: { range: (_plot, _least, most) => [0, Math.max(most * 1.15, 1)] } } : {},
    axes: [
      {
        ...axis,
        size: (_plot, texts) => (texts?.some((text) => text.includes('\n')) ? 40 : 26),
        space: 80,
        values: tickTexts,
      },
      { ...axis, size: 52, values: (_plot, ticks) => ticks.map(formatNumber) },
    ],
    series: [
      { label: ' ', value: (_plot, time) => (time ? timeText(time) : '') },
      ...names.map(line),
      ...(banded ? [...names, ...names].map(edge) : []),
    ],
  };
}

/** Lines over time. It fills its parent. */
export function Chart({
  label,
  names,
  data,
  area = false,
  banded = false,
  span,
  onNarrow,
  overlay,
}: ChartProps): ReactNode {
  const frame = useRef<HTMLDivElement>(null);
  const [plot, setPlot] = useState<{ made: uPlot; lines: string }>();
  const theme = useTheme();
  const lines = JSON.stringify(names);
  const narrows = onNarrow !== undefined;
  const [, redrawn] = useReducer((count: number) => count + 1, 0);
  const onDraw = useEffectEvent(() => overlay && redrawn());
  const onSelect = useEffectEvent((made: uPlot) => {
    const { left, width } = made.select;
    if (!width) return;
    onNarrow?.(made.posToVal(left, 'x'), made.posToVal(left + width, 'x'));
    made.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
  });
  useEffect(() => {
    const element = frame.current!;
    let [made, timer] = [undefined as uPlot | undefined, 0];
    function fit({ width, height }: DOMRectReadOnly): void {
      const size = { width, height: height - LEGEND };
      if (made) return made.setSize(size);
      const options = optionsFor(JSON.parse(lines) as string[], area, banded);
      const cursor = { y: false, drag: { x: narrows, setScale: false, dist: SHORTEST_DRAG } };
      const hooks = { setSelect: [(selected: uPlot) => onSelect(selected)], draw: [() => onDraw()] };
      made = new uPlot({ ...options, ...size, cursor, hooks }, [[], ...options.series.slice(1).map(() => [])], element);
      setPlot({ made, lines });
    }
    // In a task of its own, after the view around it has been laid out.
    const observer = new ResizeObserver(([entry]) => {
      clearTimeout(timer);
      timer = window.setTimeout(() => fit(entry!.contentRect));
    });
    observer.observe(element);
    return () => {
      observer.disconnect();
      clearTimeout(timer);
      made?.destroy();
    };
  }, [lines, area, banded, narrows, theme]);
  useEffect(() => {
    if (plot?.lines !== lines || !plot.made.root.isConnected) return;
    plot.made.setData(data, !span);
    if (span) plot.made.setScale('x', { min: span[0], max: span[1] });
  }, [plot, lines, data, span]);
  return (
    <div ref={frame} className="chart" role="img" aria-label={label}>
      {plot && overlay && createPortal(overlay(plot.made), plot.made.over)}
    </div>
  );
}
