import { useVirtualizer, type Virtualizer } from '@tanstack/react-virtual';
import { useEffect, useState, type RefObject } from 'react';

/** Which of a long list's rows are in sight in `frame`. `margin` is kept free below a row that is scrolled to. */
export function useRows(
  frame: RefObject<HTMLDivElement | null>,
  count: number,
  height: number,
  margin = 0,
): Virtualizer<HTMLDivElement, Element> {
  // The virtualizer measures a frame as soon as it has one, which would lay out the whole new view inside React's task.
  // So it gets the frame once the browser has done that, and until then fills a window's height.
  const [laidOut, setLaidOut] = useState(false);
  useEffect(() => {
    const observer = new ResizeObserver(() => setLaidOut(true));
    observer.observe(frame.current!);
    return () => observer.disconnect();
  }, [frame]);
  // eslint-disable-next-line react-hooks/incompatible-library -- The build does not use React's compiler.
  return useVirtualizer({
    count,
    getScrollElement: () => (laidOut ? frame.current : null),
    initialRect: { width: innerWidth, height: innerHeight },
    estimateSize: () => height,
    overscan: 6,
    scrollPaddingEnd: margin,
  });
}
