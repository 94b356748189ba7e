// A mark's points, by its number among the rows.

import { Box3, Vector3 } from "three";
import type { Pair, Shapes, Triple } from "./types";

/** The first point of each branch, and the one after its last. */
export function branchesOf(shapes: Shapes, mark: number): Pair[] {
  const starts = shapes.branchStarts.subarray(shapes.markStarts[mark], shapes.markStarts[mark + 1] + 1);
  return Array.from(starts.subarray(1), (stop, branch) => [starts[branch], stop]);
}

export function pointAt(shapes: Shapes, index: number): Vector3 {
  return new Vector3().fromArray(shapes.points, 3 * index);
}

/** A point of it near its middle, the side that it faces, and its reach from there. */
export function aimAt(shapes: Shapes, mark: number): { point: Vector3; normal: Vector3; radius: number } {
  const [start, stop] = [mark, mark + 1].map((own) => shapes.branchStarts[shapes.markStarts[own]]);
  const points = Array.from({ length: stop - start }, (_, at) => pointAt(shapes, start + at));
  const middle = new Box3().setFromPoints(points).getCenter(new Vector3());
  const point = points.reduce((best, own) => (own.distanceTo(middle) < best.distanceTo(middle) ? own : best));
  const normal = new Vector3();
  for (let at = start; at < stop; at++) normal.add(new Vector3().fromArray(shapes.normals, 3 * at));
  const radius = points.reduce((most, own) => Math.max(most, own.distanceTo(point)), 0);
  return { point, normal: normal.lengthSq() ? normal.normalize() : normal.set(0, 0, 1), radius };
}

export function css(colour: Triple): string {
  return `rgb(${colour.join(" ")})`;
}

/** Of flat lists of x and y. */
export function pathOf(lines: number[][]): string {
  return lines.map((line) => `M${line.join(" ")}`).join("");
}

export function lengthWords(metres: number, units: "mm" | "in" | null): string {
  if (units === "in")
    return metres < 0.9144 ? `${(metres / 0.0254).toFixed(1)} in` : `${(metres / 0.3048).toFixed(2)} ft`;
  return units ? `${metres.toFixed(2)} m` : "no scale";
}
