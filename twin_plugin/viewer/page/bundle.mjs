// One script and one style sheet, with the licences of the libraries that are in them.
import { readFileSync } from "node:fs";
import { build } from "esbuild";

const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const licences = [...Object.keys(dependencies), "@preact/signals-core"].map(
  (name) => `${name}\n${readFileSync(`node_modules/${name}/LICENSE`, "utf8")}`,
);

await build({
  entryPoints: ["src/main.tsx"],
  outdir: "../bundle",
  bundle: true,
  minify: true,
  target: "es2022",
  legalComments: "none",
  footer: { js: `/*!\n${licences.join("\n").replaceAll("\r", "")}*/` },
});
