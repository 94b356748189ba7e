// Where data comes from: the page's own file in `report.html`, or else the server.

const embedded = new Map(
  [...document.querySelectorAll<HTMLElement>("script[data-name]")].map((tag) => [tag.dataset.name, tag]),
);
const ARRAYS = { float32: Float32Array, uint32: Uint32Array, uint16: Uint16Array, uint8: Uint8Array, int8: Int8Array };

export const isServed = embedded.size === 0;

export class Stopped extends Error {}

function unpacked<T>(buffer: ArrayBuffer): T {
  const start = 4 + new DataView(buffer).getUint32(0, true);
  const revived = (value: unknown): unknown => {
    if (Array.isArray(value)) return typeof value[0] === "object" ? value.map(revived) : value;
    if (typeof value !== "object" || value === null) return value;
    const own = value as Record<string, unknown>;
    const kind = ARRAYS[own.$array as keyof typeof ARRAYS];
    if (kind) return new kind(buffer, start + (own.at as number), own.length as number);
    for (const name in own) own[name] = revived(own[name]);
    return own;
  };
  return revived(JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 4, start - 4)))) as T;
}

export async function request(path: string, body?: object): Promise<Response> {
  const sent = body && { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const answer = await fetch(path, sent).catch(() => {
    throw new Stopped("The viewer has stopped, so nothing more is saved. Run 'cracktwin view' again.");
  });
  if (!answer.ok) throw new Error((await answer.json()).fault);
  return answer;
}

export async function ask<T>(path: string, body?: object): Promise<T> {
  return (await request(path, body)).json();
}

export async function load<T>(name: string): Promise<T> {
  if (isServed) return unpacked(await (await request(`data/${name}`)).arrayBuffer());
  const zipped = await (await fetch(`data:application/gzip;base64,${embedded.get(name)?.textContent}`)).blob();
  return unpacked(await new Response(zipped.stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer());
}

export function urlOf(file: string): string {
  return isServed ? file : `data:image/jpeg;base64,${embedded.get(file)?.textContent}`;
}
