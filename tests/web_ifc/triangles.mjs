// Prints the triangles that web-ifc makes of a file, by GlobalId, in metres with z up: all, or only the cracks'.
// Usage: node triangles.mjs FILE [all]
import { readFileSync } from "node:fs";
import { IFCBUILDINGELEMENTPROXY, IFCSURFACEFEATURE, IfcAPI, LogLevel } from "web-ifc";

const api = new IfcAPI();
await api.Init();
api.SetLogLevel(LogLevel.LOG_LEVEL_OFF);
const model = api.OpenModel(readFileSync(process.argv[2]));
const found = {};

function collect({ expressID, geometries }) {
  const { GlobalId, ObjectType } = api.GetLine(model, expressID);
  const own = { crack: ObjectType?.value === "Crack", corners: [] };
  for (let number = 0; number < geometries.size(); number++) {
    const { geometryExpressID, flatTransformation: m, color } = geometries.get(number);
    const shape = api.GetGeometry(model, geometryExpressID);
    const vertices = api.GetVertexArray(shape.GetVertexData(), shape.GetVertexDataSize());
    for (const index of api.GetIndexArray(shape.GetIndexData(), shape.GetIndexDataSize())) {
      const [x, y, z] = vertices.subarray(6 * index);
      const [east, up, south] = [0, 1, 2].map((row) => m[row] * x + m[4 + row] * y + m[8 + row] * z + m[12 + row]);
      own.corners.push([east, -south, up]);
    }
    own.colour = [color.x, color.y, color.z];
  }
  found[GlobalId.value] = own;
}

if (process.argv[3] === "all") {
  api.StreamAllMeshes(model, collect);
} else {
  const numbers = [IFCBUILDINGELEMENTPROXY, IFCSURFACEFEATURE].flatMap((type) => [...api.GetLineIDsWithType(model, type)]);
  api.StreamMeshes(model, numbers.filter((id) => api.GetLine(model, id).ObjectType?.value === "Crack"), collect);
}
console.log(JSON.stringify(found));
