// Any number of cracks in two draw calls: a rim, and their colours on it.

import { Color, Group, Matrix4, type Vector2, Vector3 } from "three";
import { LineMaterial } from "three/addons/lines/LineMaterial.js";
import { LineSegments2 } from "three/addons/lines/LineSegments2.js";
import { LineSegmentsGeometry } from "three/addons/lines/LineSegmentsGeometry.js";
import { branchesOf } from "../geometry";
import type { Shapes, Triple } from "../types";
import type { Stage } from "./stage";

const MOST_SEGMENTS = 40_000;
const REACH_PX = 12;

export class Lines extends Group {
  private readonly passes: LineSegments2[];

  constructor(widthPx: number, rim: number, rimPx: number, order: number) {
    super();
    const looks = [
      { color: rim, linewidth: widthPx + 2 * rimPx },
      { vertexColors: true, linewidth: widthPx },
    ];
    this.passes = looks.map(
      (look) => new LineSegments2(undefined, new LineMaterial({ ...look, depthWrite: false, transparent: true })),
    );
    for (const [above, layer] of this.passes.entries())
      Object.assign(layer, { frustumCulled: false, renderOrder: order + above });
    this.add(...this.passes);
  }

  /** Each mark's number and colour. Of very many, only every so many points are drawn. */
  set(shapes: Shapes, marks: [number, Triple][]): void {
    const branches = marks.flatMap(([mark, colour]) => branchesOf(shapes, mark).map((range) => ({ range, colour })));
    const stride = Math.ceil(branches.reduce((sum, { range }) => sum + range[1] - range[0], 1) / MOST_SEGMENTS);
    const [ends, colours, colour]: [number[], number[], Color] = [[], [], new Color()];
    for (const { range, colour: own } of branches) {
      const { r, g, b } = colour.setRGB(own[0] / 255, own[1] / 255, own[2] / 255, "srgb");
      for (let at = range[0]; at < range[1] - 1; at += stride) {
        for (const end of [3 * at, 3 * Math.min(at + stride, range[1] - 1)]) {
          ends.push(shapes.points[end], shapes.points[end + 1], shapes.points[end + 2]);
          colours.push(r, g, b);
        }
      }
    }
    this.visible = ends.length > 0;
    if (!this.visible) return;
    this.passes[0].geometry.dispose();
    const geometry = new LineSegmentsGeometry().setPositions(ends).setColors(colours);
    for (const layer of this.passes) layer.geometry = geometry;
  }
}

/** The mark that is nearest to a place on the canvas and not further from the eye than `furthest`, or -1. */
export function markUnder(stage: Stage, shapes: Shapes, marks: number[], at: Vector2, furthest: number): number {
  const { camera, size } = stage;
  const toScreen = new Matrix4().multiplyMatrices(camera.projectionMatrix, camera.matrixWorldInverse);
  const point = new Vector3();
  let [best, nearestPx] = [-1, REACH_PX];
  for (const mark of marks) {
    for (const [start, stop] of branchesOf(shapes, mark)) {
      let [lastX, lastY] = [Number.NaN, Number.NaN];
      for (let index = start; index < stop; index++) {
        const isNear = point.fromArray(shapes.points, 3 * index).distanceToSquared(camera.position) < furthest ** 2;
        point.applyMatrix4(toScreen);
        const x = Math.abs(point.z) < 1 ? ((point.x + 1) * size.x) / 2 - at.x : Number.NaN;
        const y = ((1 - point.y) * size.y) / 2 - at.y;
        const [stepX, stepY] = [x - lastX, y - lastY];
        const back = Math.max(0, Math.min(1, (x * stepX + y * stepY) / (stepX * stepX + stepY * stepY + 1e-9)));
        const distancePx = Math.sqrt((x - back * stepX) ** 2 + (y - back * stepY) ** 2);
        if (isNear && distancePx < nearestPx) [best, nearestPx] = [mark, distancePx];
        lastX = x;
        lastY = y;
      }
    }
  }
  return best;
}
