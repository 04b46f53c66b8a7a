#!/usr/bin/env node
// Runs the build of the command that the package carries for this platform.

import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";

const platform = `${process.platform}-${process.arch}`;
const suffix = process.platform === "win32" ? ".exe" : "";
const program = fileURLToPath(new URL(`${platform}/a2a-codegen${suffix}`, import.meta.url));

const { status, error } = spawnSync(program, process.argv.slice(2), { stdio: "inherit" });
if (error) {
  console.error(`error: this package has no a2a-codegen that runs on ${platform} (${error.code})`);
}
process.exitCode = status ?? 2;
