import { Maximize, ZoomIn } from 'lucide-react';
import { useEffect, useEffectEvent, useRef, type ReactNode } from 'react';
import uPlot from 'uplot';
import type { Timeline as Shown } from '../../../broker/features/analysis/api/index.ts';
import { plural } from '../../../engine/language/index.ts';
import { useTheme } from '../../ui/theme.ts';
import { colourOf } from '../../ui/Chart.tsx';
import { IconButton } from '../../ui/controls.tsx';
import { formatDateTime, formatNumber } from '../../ui/format.ts';

/** Green is left for matches. */
const TONES = ['event', 'operator', 'wait', 'accent', 'bad', 'faint'];
const FONT = "11px 'Inter Variable', sans-serif";
const LONGEST_LANE_NAME = 24;
/** With no more points than this, each is drawn. */
const FEW_POINTS = 120;
/** In CSS pixels. */
const REACH = 6;
const DAY = 86_400_000;
/** For each distance between ticks, in milliseconds: how a tick is written, and how at a new year or day. */
const TICKS = [
  [28 * DAY, '{MMM}', '\n{YYYY}', null, null, null, null, null, 1],
  [DAY, '{D} {MMM}', '\n{YYYY}', null, null, null, null, null, 1],
  [60_000, '{HH}:{mm}', '\n{D} {MMM} {YYYY}', null, '\n{D} {MMM}', null, null, null, 1],
  [1000, '{HH}:{mm}:{ss}', '\n{D} {MMM} {YYYY}', null, '\n{D} {MMM}', null, null, null, 1],
  [1, '{mm}:{ss}.{fff}', '\n{D} {MMM} {HH}h', null, null, null, null, null, 1],
];

const dateTimeOf = (time: number): string => formatDateTime(new Date(time).toISOString());

function dataOf({ plot, series, from, to }: Shown): uPlot.AlignedData {
  const tables = series.map(({ points }, lane): uPlot.AlignedData => {
    // The chart takes one value at a time, and a slot's lowest and highest may have the same.
    const byTime = new Map(
      points.map(([time, value], at) => [time === points[at - 1]?.[0] ? time + 0.01 : time, value]),
    );
    return [[...byTime.keys()], [...byTime.values()].map((value) => (plot ? value : -lane))];
  });
  // The ends are points of their own, so that the whole stretch shows even where it has no events.
  const margin = Math.max(1, (to - from) / 50) + (to === from ? 1000 : 0);
  return uPlot.join([...tables, [[from - margin, to + margin]]]);
}

function optionsOf({ plot, series }: Shown, dense: boolean): Omit<uPlot.Options, 'width' | 'height'> {
  const axis = { stroke: colourOf('muted'), font: FONT, ticks: { show: false }, gap: 4 };
  const grid = { stroke: colourOf('line'), width: 1 };
  const names = series.map(({ name }) =>
    name.length > LONGEST_LANE_NAME ? `…${name.slice(1 - LONGEST_LANE_NAME)}` : name,
  );
  const lanes = {
    size: 22 + 6.2 * Math.max(...names.map(({ length }) => length)),
    splits: () => names.map((_, lane) => -lane).reverse(),
    values: () => names.toReversed(),
  };
  return {
    ms: 1,
    padding: [14, 36, 0, 0],
    legend: { show: false },
    cursor: { y: plot !== '', points: { show: false } },
    scales: { y: plot ? {} : { range: [0.5 - series.length, 0.5] } },
    axes: [
      { ...axis, grid: { show: false }, size: 40, space: 70, values: TICKS },
      {
        ...axis,
        grid,
        ...(plot ? { size: 52, space: 26, values: (_chart, ticks) => ticks.map(formatNumber) } : lanes),
      },
    ],
    series: [
      {},
      ...series.map(({ joined }, index): uPlot.Series => {
        const stroke = colourOf(TONES[index]!);
        const points = { show: !joined || !dense, size: dense ? 4 : 6, fill: stroke, width: 0 };
        return { stroke, width: 1.25, spanGaps: true, points, ...(!joined && { paths: () => null }) };
      }),
    ],
  };
}

function drawMarks(chart: uPlot, matches: Shown['matches'], now: number | undefined): void {
  const { ctx, bbox } = chart;
  const unit = uPlot.pxRatio;
  const line = (time: number, alpha: number, width: number): number | undefined => {
    const x = Math.round(chart.valToPos(time, 'x', true));
    if (x < bbox.left || x > bbox.left + bbox.width) return undefined;
    ctx.globalAlpha = alpha;
    ctx.fillRect(x - (width * unit) / 2, bbox.top, width * unit, bbox.height);
    ctx.globalAlpha = 1;
    return x;
  };
  ctx.save();
  ctx.fillStyle = colourOf('good');
  for (const [time] of matches) {
    const x = line(time, matches.length > FEW_POINTS ? 0.1 : 0.35, 2);
    if (x === undefined) continue;
    ctx.fill(new Path2D(`M${x} ${bbox.top} l${-4.5 * unit} ${-8 * unit} h${9 * unit} z`));
  }
  ctx.fillStyle = colourOf('text');
  if (now !== undefined) line(now, 0.9, 2);
  ctx.restore();
}

interface Props {
  timeline: Shown;
  /** Where stepping stands. */
  now: number | undefined;
  /** `onMatch` if the click was on a match's line, whose time it then is. */
  onPick: (time: number, onMatch: boolean) => void;
}

/** The data, with a line at each match. A drag zooms in. */
export function Timeline({ timeline, now, onPick }: Props): ReactNode {
  const frame = useRef<HTMLDivElement>(null);
  const chart = useRef<uPlot>(null);
  const zoom = useRef<{ min: number; max: number }>(null);
  const readout = useRef<HTMLSpanElement>(null);
  const theme = useTheme();
  const draw = useEffectEvent((drawn: uPlot) => drawMarks(drawn, timeline.matches, now));
  const pick = useEffectEvent((drawn: uPlot) => {
    const { left = 0 } = drawn.cursor;
    const away = (time: number): number => Math.abs(drawn.valToPos(time, 'x') - left);
    const [nearest] = timeline.matches.map(([time]) => time).sort((a, b) => away(a) - away(b));
    if (nearest !== undefined && away(nearest) <= REACH) onPick(nearest, true);
    else onPick(drawn.posToVal(left, 'x'), false);
  });

  useEffect(() => {
    const element = frame.current!;
    const size = (): { width: number; height: number } => ({
      width: element.clientWidth,
      height: element.clientHeight,
    });
    const data = dataOf(timeline);
    const setSelect = ({ select: { left, width } }: uPlot): void => {
      if (width) zoom.current = { min: made.posToVal(left, 'x'), max: made.posToVal(left + width, 'x') };
    };
    // Written straight into the page, since it changes with each move of the pointer.
    const setCursor = ({ cursor: { left = -1, top = 0 } }: uPlot): void => {
      const parts =
        left < 0 ? [] : [dateTimeOf(made.posToVal(left, 'x')), timeline.plot && formatNumber(made.posToVal(top, 'y'))];
      readout.current!.textContent = parts.filter(Boolean).join(' · ');
    };
    const hooks = { draw: [(drawn: uPlot) => draw(drawn)], setSelect: [setSelect], setCursor: [setCursor] };
    const made = new uPlot({ ...optionsOf(timeline, data[0].length > FEW_POINTS), ...size(), hooks }, data, element);
    chart.current = made;
    // A zoom outlasts the next edit, so that one stretch can be worked on.
    if (zoom.current && zoom.current.max > timeline.from && zoom.current.min < timeline.to)
      made.setScale('x', zoom.current);
    made.over.addEventListener('click', ({ detail }) => detail === 1 && pick(made));
    made.over.addEventListener('dblclick', () => (zoom.current = null));
    const observer = new ResizeObserver(() => made.setSize(size()));
    observer.observe(element);
    return () => {
      observer.disconnect();
      made.destroy();
    };
  }, [timeline, theme]);

  useEffect(() => {
    if (chart.current?.status) chart.current.redraw(false);
  }, [now]);

  const { plot, series, matches, from, to } = timeline;
  const count = matches.reduce((sum, [, each]) => sum + each, 0);
  const [start, end] = [from, to].map(dateTimeOf);
  function zoomIn(): void {
    const { min = from, max = to } = chart.current!.scales.x!;
    const middle = now ?? matches.findLast(([time]) => time > min && time < max)?.[0] ?? (min + max) / 2;
    zoom.current = { min: middle - (max - min) / 4, max: middle + (max - min) / 4 };
    chart.current!.setScale('x', zoom.current);
  }
  function zoomOut(): void {
    zoom.current = null;
    chart.current!.setData(chart.current!.data);
  }
  return (
    <div className="pane grow timeline">
      <div
        ref={frame}
        className="chart"
        role="img"
        aria-label={`${plural(count, 'match', 'matches')} over ${plot || 'the events'}, from ${start} to ${end}`}
      />
      <div className="row legend">
        <ul className="row grow" aria-label="Legend">
          <li className="row" data-tone="good">
            <span className="pointer" /> match
          </li>
          {plot !== '' &&
            series.map(({ name }, index) => (
              <li key={name} className="row">
                <span className="dot" style={{ background: `var(--${TONES[index]})` }} />
                <span className="clip">{name}</span>
              </li>
            ))}
        </ul>
        <span ref={readout} className="number" aria-hidden />
        <span className="number">
          <IconButton icon={ZoomIn} label="Zoom in on the timeline" onClick={zoomIn} />
          <IconButton icon={Maximize} label="Show the whole timeline" onClick={zoomOut} />
        </span>
      </div>
    </div>
  );
}
