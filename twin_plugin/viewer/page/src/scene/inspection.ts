// The inspection on a stage, kept in step with the page's state.

import { computed, effect, untracked } from "@preact/signals";
import { Vector3 } from "three";
import { view } from "../actions";
import { aimAt } from "../geometry";
import { choose } from "../review";
import { isServed } from "../source";
import * as state from "../state";
import type { Row, Scenery, Triple } from "../types";
import { Lines, markUnder } from "./cracks";
import { camerasOf, coverageOf, MODEL_COLOUR, modelOf, Pins, surfaceOf } from "./objects";
import type { Stage } from "./stage";

const AS_BUILT_M = 0.08; // the model is drawn this far back, so that it does not cover the photographed surface
const UNSEEN_COLOUR = 0xf05560; // of the model, where no photographed surface covers it
const NEAREST_PX = 350;

/** Gives the function that ends it. */
export function showInspection(stage: Stage, scenery: Scenery): () => void {
  const surface = surfaceOf(scenery.surface, stage.loading);
  const model = scenery.model && modelOf(scenery.model);
  const [coverage, cameras, tape] = [coverageOf(scenery), camerasOf(scenery), new Pins(true)];
  const [cracks, chosen] = [new Lines(2.6, 0xffffff, 0.7, 1), new Lines(4.5, 0xffffff, 2.5, 3)];
  const solids = model ? [surface, model] : [surface];
  const lift = 3 * scenery.slack;
  stage.scene.add(...solids, coverage, cameras, cracks, chosen, tape);
  stage.shifts
    .set(cracks, -lift)
    .set(chosen, -lift)
    .set(coverage, -lift / 10);
  if (model) stage.shifts.set(model, AS_BUILT_M + scenery.slack);

  const numberOf = (row: Row) => state.numbers.value.get(row.guid) as number;
  const coloured = (row: Row): [number, Triple] => [numberOf(row), state.swatchOf(row).colour];
  const drawn = computed(() =>
    state.listed.value.filter((row) => row.status !== "rejected" || state.showing.value === "rejected"),
  );
  const chosenKey = computed(() => state.chosen.value?.guid);

  view.middle = () => stage.pointUnder(stage.size.divideScalar(2), [surface])?.toArray();
  stage.onClick = (at) => {
    const point = stage.pointUnder(at, state.tool.value === "distance" ? solids : [surface]);
    if (state.tool.value === "distance") {
      const ends = state.tapeEnds.value;
      if (point) state.tapeEnds.value = [...(ends.length === 1 ? ends : []), point.toArray()];
      return;
    }
    const furthest = 1.03 * (point?.distanceTo(stage.camera.position) ?? Number.POSITIVE_INFINITY) + 2 * lift;
    choose(state.listing.value.rows[markUnder(stage, state.shapes.value, drawn.value.map(numberOf), at, furthest)]);
  };
  stage.onDoubleClick = (at) => {
    const point = stage.pointUnder(at, [surface]);
    if (!point || state.tool.value) return;
    if (isServed) state.lightbox.value = { point: point.toArray(), drawing: null };
    else stage.flyTo(point, stage.camera.getWorldDirection(new Vector3()), point.distanceTo(stage.camera.position) / 6);
  };

  const watchers = [
    () => cracks.set(state.shapes.value, drawn.value.map(coloured)),
    () => chosen.set(state.shapes.value, state.chosen.value ? [coloured(state.chosen.value)] : []),
    () => tape.set(state.tool.value === "distance" ? state.tapeEnds.value : []),
    () => view.fit.value && stage.showAll(),
    () => {
      const [shown, opacity] = [state.layers.value, state.modelOpacity.value];
      [surface.visible, coverage.visible, cameras.visible] = [shown.surface, shown.coverage, shown.cameras];
      model?.material.color.set(shown.coverage ? UNSEEN_COLOUR : MODEL_COLOUR);
      if (model) model.visible = shown.model;
      if (model) Object.assign(model.material, { opacity, depthWrite: opacity === 1 });
    },
    () => {
      if (!chosenKey.value) return;
      const { point, normal, radius } = untracked(() => aimAt(state.shapes.value, state.chosenNumber.value));
      stage.flyTo(point, normal.negate(), Math.max(1.35 * radius, NEAREST_PX * scenery.pixel));
    },
  ].map((watch) =>
    effect(() => {
      watch();
      stage.redraw();
    }),
  );
  return () => {
    for (const stop of watchers) stop();
  };
}
