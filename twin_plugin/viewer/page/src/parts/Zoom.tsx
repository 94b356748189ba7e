// A drawing that is dragged and zoomed, by mouse, fingers or keys.

import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Pair } from "../types";

const CLICK_PX = 5;

interface Props {
  size: Pair;
  name: string;
  /** To open on this place, pixel for pixel. Otherwise it shows the whole. */
  focus?: Pair;
  onClick?: (place: Pair, target: Element) => void;
  /** Gets the size of a screen pixel in the drawing. */
  children: (unit: number) => ComponentChildren;
}

export function Zoom({ size, name, focus, onClick, children }: Props) {
  const host = useRef<HTMLDivElement>(null);
  const gesture = useRef({ pointers: new Map<number, Pair>(), travelPx: 0, target: null as Element | null }).current;
  const [box, setBox] = useState<Pair>([0, 0]);
  const [moved, setView] = useState<{ x: number; y: number; unit: number } | null>(null);
  const whole = { x: size[0] / 2, y: size[1] / 2, unit: 1.03 * Math.max(size[0] / box[0], size[1] / box[1]) };
  const view = moved ?? (focus && whole.unit > 1 ? { x: focus[0], y: focus[1], unit: 1 } : whole);

  useLayoutEffect(() => {
    const own = host.current as HTMLElement;
    const observer = new ResizeObserver(() => setBox([own.clientWidth, own.clientHeight]));
    observer.observe(own);
    return () => observer.disconnect();
  }, []);

  const fromMiddle = (event: MouseEvent): Pair => {
    const { left, top } = (host.current as HTMLElement).getBoundingClientRect();
    return [event.clientX - left - box[0] / 2, event.clientY - top - box[1] / 2];
  };
  const change = (times: number, about: Pair = [0, 0], by: Pair = [0, 0]) =>
    setView((before) => {
      const now = before ?? view;
      const unit = Math.min(2 * whole.unit, Math.max(whole.unit / 100, now.unit / times));
      const [x, y] = [now.x, now.y].map((own, axis) => own + about[axis] * (now.unit - unit) - by[axis] * unit);
      return { x: Math.max(0, Math.min(size[0], x)), y: Math.max(0, Math.min(size[1], y)), unit };
    });
  const onMove = (event: PointerEvent) => {
    const [before, now] = [gesture.pointers.get(event.pointerId), fromMiddle(event)];
    const other = [...gesture.pointers].find(([id]) => id !== event.pointerId)?.[1];
    if (!before) return;
    gesture.pointers.set(event.pointerId, now);
    gesture.travelPx += Math.hypot(now[0] - before[0], now[1] - before[1]);
    const apart = (own: Pair) => (other ? Math.hypot(own[0] - other[0], own[1] - other[1]) : 1);
    if (other) change(apart(now) / apart(before), other);
    else if (gesture.travelPx > CLICK_PX) change(1, now, [now[0] - before[0], now[1] - before[1]]);
  };
  const onUp = (event: PointerEvent) => {
    const [x, y] = fromMiddle(event);
    if (
      gesture.pointers.delete(event.pointerId) &&
      gesture.travelPx <= CLICK_PX &&
      event.type === "pointerup" &&
      !event.button
    ) {
      onClick?.([view.x + x * view.unit, view.y + y * view.unit], gesture.target as Element);
    }
  };

  return (
    <div class="zoom" ref={host}>
      {box[0] > 0 && (
        <svg
          role="img"
          aria-label={name}
          viewBox={[
            view.x - (box[0] * view.unit) / 2,
            view.y - (box[1] * view.unit) / 2,
            box[0] * view.unit,
            box[1] * view.unit,
          ].join(" ")}
          onWheel={(event) => {
            event.preventDefault();
            change(1.0015 ** -event.deltaY, fromMiddle(event));
          }}
          onPointerDown={(event) => {
            Object.assign(gesture, { travelPx: gesture.pointers.size * 2 * CLICK_PX, target: event.target });
            gesture.pointers.set(event.pointerId, fromMiddle(event));
            event.currentTarget.setPointerCapture(event.pointerId);
          }}
          onPointerMove={onMove}
          onPointerUp={onUp}
          onPointerCancel={onUp}
        >
          {children(view.unit)}
        </svg>
      )}
      <div class="zooms">
        <button type="button" aria-label="Zoom in" onClick={() => change(1.5)}>
          +
        </button>
        <button type="button" aria-label="Zoom out" onClick={() => change(1 / 1.5)}>
          −
        </button>
        <button type="button" onClick={() => setView(whole)}>
          Fit
        </button>
      </div>
    </div>
  );
}
