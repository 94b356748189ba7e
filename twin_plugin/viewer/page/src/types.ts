// What `listing.py`, `scenery.py` and `choice.py` send. Points are less the frame's origin, and arrays are flat.

export type Pair = [number, number];
export type Triple = [number, number, number];
export type Colouring = "width" | "grade" | "change";
export type Status = "accepted" | "rejected" | "repaired" | null;
export type Drawn = "crack" | "spall" | "exposed_bar";
/** A value to sort by, and its words. */
export type Figure = [number, string];

export interface Swatch {
  name: string;
  colour: Triple;
}

export interface Row {
  id: string;
  guid: string;
  kind: string;
  host: string;
  width: Figure;
  length: Figure;
  grade: Figure;
  change: string;
  status: Status;
  /** Whether it waits to be checked in this inspection. */
  isOpen: boolean;
  doubt: number;
  swatches: Partial<Record<Colouring, number>>;
  facts: [string, string][];
}

export interface Rows {
  title: string;
  date: string;
  inspector: string;
  logo: string | null;
  units: "mm" | "in" | null;
  basis: string;
  shapes: string;
  keys: Partial<Record<Colouring, Swatch[]>>;
  figures: [string, string][];
  findings: string[];
  hasTape: boolean;
  rows: Row[];
}

export interface Picture {
  file: string;
  photo: string;
  date: string;
  isEarlier: boolean;
  size: Pair;
  lines: number[][];
  bar: Figure | null;
}

export interface Shapes {
  key: string;
  points: Float32Array;
  normals: Int8Array;
  widths: Float32Array;
  sigmas: Float32Array;
  branchStarts: Uint32Array;
  markStarts: Uint32Array;
  pictures: Picture[][];
}

export interface Piece {
  vertices: Float32Array;
  triangles: Uint16Array | Uint32Array;
  colours: Uint8Array | null;
  file: string | null;
  uv: Float32Array | null;
}

export interface Outlook {
  target: Triple;
  direction: Triple;
  radius: number;
}

export interface Scenery {
  surface: Piece[];
  model: Piece | null;
  coverage: { tints: { colours: Uint8Array; width: number }[]; key: Swatch[] };
  eyes: Float32Array;
  corners: Float32Array;
  outlook: Outlook;
  slack: number;
  pixel: number;
}

export interface Section {
  title: string;
  paragraphs: string[];
  columns: string[];
  rows: string[][];
  text_columns: number;
}

export interface CrackMap {
  title: string;
  file: string | null;
  size: Pair;
  outlines: number[][];
  rims: number[][];
  strokes: { id: string; label: string; colour: Triple; lines: number[][]; at: Pair; size: Pair; leader: number[] }[];
  bar: Figure | null;
  key: Swatch[];
}

export interface Report {
  cover: string;
  sections: Section[];
  maps: CrackMap[];
  order: string[];
}

export interface Sight {
  photo: string;
  at: Pair;
  size: Pair;
  marks: { id: string; colour: Triple; lines: number[][] }[];
}

export interface Choice {
  doubt: string;
  captions: string[];
  surface: Piece[];
  surfaceOutlook: Outlook;
  model: Piece;
  modelOutlook: Outlook;
  modelOrigin: Triple;
}

export interface ServerStatus {
  revision: string;
  isWaiting: boolean;
  isWritten: boolean;
  fault: string | null;
  step: string | null;
}
