// Builds dist/cjs for loaders that cannot `require` an ES module, such as Jest's.

import { writeFileSync } from "node:fs";
import { build } from "esbuild";

// These have no CommonJS build of their own, so the files that import them get a copy.
const INLINED = ["canonicalize", "jose"];
const keepImport = ({ importer, path }) =>
  importer.endsWith(".ts") && !INLINED.includes(path) ? { external: true } : undefined;

await build({
  entryPoints: ["src/**/*.ts"],
  outdir: "dist/cjs",
  format: "cjs",
  platform: "node",
  bundle: true,
  supported: { "dynamic-import": false },
  plugins: [{ name: "imports", setup: (it) => it.onResolve({ filter: /./ }, keepImport) }],
});
writeFileSync("dist/cjs/package.json", '{ "type": "commonjs" }\n');
