// The surface, the model, the coverage and the cameras, as things to draw.

import * as three from "three";
import { urlOf } from "../source";
import type { Piece, Scenery } from "../types";

const MOST_EDGED_TRIANGLES = 40_000;
export const MODEL_COLOUR = 0xdbe5f0;
const LINEAR = Float32Array.from({ length: 256 }, (_, value) => new three.Color().setRGB(value / 255, 0, 0, "srgb").r);

function geometryOf(points: Float32Array, colours?: Uint8Array | null): three.BufferGeometry {
  const geometry = new three.BufferGeometry().setAttribute("position", new three.BufferAttribute(points, 3));
  if (colours)
    geometry.setAttribute(
      "color",
      new three.BufferAttribute(
        Float32Array.from(colours, (own) => LINEAR[own]),
        3,
      ),
    );
  return geometry;
}

function trianglesOf(piece: Piece): three.BufferGeometry {
  const geometry = geometryOf(piece.vertices, piece.colours).setIndex(new three.BufferAttribute(piece.triangles, 1));
  return piece.uv ? geometry.setAttribute("uv", new three.BufferAttribute(piece.uv, 2)) : geometry;
}

export function surfaceOf(pieces: Piece[], manager?: three.LoadingManager): three.Group {
  const meshes = pieces.map((piece) => {
    const geometry = trianglesOf(piece);
    const material = new three.MeshBasicMaterial({ vertexColors: !piece.file, side: three.DoubleSide });
    if (piece.file) {
      material.map = new three.TextureLoader(manager).load(urlOf(piece.file));
      Object.assign(material.map, { colorSpace: three.SRGBColorSpace, flipY: false, anisotropy: 4 });
    }
    return new three.Mesh(geometry, material);
  });
  return new three.Group().add(...meshes);
}

export function modelOf(piece: Piece): three.Mesh<three.BufferGeometry, three.MeshLambertMaterial> {
  const look = {
    color: MODEL_COLOUR,
    flatShading: true,
    side: three.DoubleSide,
    transparent: true,
    forceSinglePass: true,
  };
  const offset = { polygonOffset: true, polygonOffsetFactor: 1, polygonOffsetUnits: 1 };
  const model = new three.Mesh(trianglesOf(piece), new three.MeshLambertMaterial({ ...look, ...offset }));
  if (piece.triangles.length < 3 * MOST_EDGED_TRIANGLES) {
    model.add(
      new three.LineSegments(
        new three.EdgesGeometry(model.geometry, 30),
        new three.LineBasicMaterial({ color: 0x54657a }),
      ),
    );
  }
  return model;
}

/** The surface once more, as a glaze. */
export function coverageOf({ surface, coverage }: Scenery): three.Group {
  const meshes = surface.map((piece, number) => {
    const { colours, width } = coverage.tints[number];
    const geometry = trianglesOf({ ...piece, colours: piece.uv ? null : colours });
    const look = {
      vertexColors: !piece.uv,
      side: three.DoubleSide,
      transparent: true,
      opacity: 0.65,
      forceSinglePass: true,
    };
    const material = new three.MeshBasicMaterial(look);
    if (piece.uv) {
      const texels = Uint8Array.from({ length: (4 * colours.length) / 3 }, (_, at) =>
        at % 4 === 3 ? 255 : colours[at - (at >> 2)],
      );
      material.map = new three.DataTexture(texels, width, colours.length / 3 / width);
      Object.assign(material.map, {
        colorSpace: three.SRGBColorSpace,
        magFilter: three.LinearFilter,
        needsUpdate: true,
      });
    }
    return new three.Mesh(geometry, material);
  });
  return new three.Group().add(...meshes);
}

export function camerasOf({ eyes, corners, outlook }: Scenery): three.LineSegments {
  const ends: number[] = [];
  for (let camera = 0; 3 * camera < eyes.length; camera++) {
    const eye = new three.Vector3().fromArray(eyes, 3 * camera);
    const frame = [0, 1, 2, 3].map((own) =>
      new three.Vector3()
        .fromArray(corners, 12 * camera + 3 * own)
        .multiplyScalar(outlook.radius / 12)
        .add(eye),
    );
    for (const [own, corner] of frame.entries()) ends.push(...eye, ...corner, ...corner, ...frame[(own + 1) % 4]);
  }
  return new three.LineSegments(geometryOf(new Float32Array(ends)), new three.LineBasicMaterial({ color: 0x14507d }));
}

/** Dots that show through everything, joined by a line if asked. */
export class Pins extends three.Group {
  private readonly geometry = geometryOf(new Float32Array());

  constructor(isJoined: boolean) {
    super();
    const look = { depthTest: false, transparent: true };
    this.add(
      new three.Points(
        this.geometry,
        new three.PointsMaterial({ ...look, color: 0xffffff, size: 13, sizeAttenuation: false }),
      ),
    );
    this.add(
      new three.Points(
        this.geometry,
        new three.PointsMaterial({ ...look, color: 0x0060df, size: 9, sizeAttenuation: false }),
      ),
    );
    if (isJoined) this.add(new three.Line(this.geometry, new three.LineBasicMaterial({ ...look, color: 0x0060df })));
    for (const [order, child] of this.children.entries())
      Object.assign(child, { frustumCulled: false, renderOrder: 9 + order });
  }

  set(points: number[][]): void {
    this.geometry.dispose();
    this.geometry.setAttribute("position", new three.BufferAttribute(new Float32Array(points.flat()), 3));
    this.visible = points.length > 0;
  }
}
