#!/usr/bin/env node
// Starts the generator that was built for this platform. The package has each in a folder beside this file.
// @ts-check

import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";

const platform = `${process.platform}-${process.arch}`;
const name = process.platform === "win32" ? "nearside-codegen.exe" : "nearside-codegen";
const program = fileURLToPath(new URL(`${platform}/${name}`, import.meta.url));

if (!existsSync(program)) {
  console.error(`error: this package has no nearside-codegen for ${platform}; build it with Cargo`);
  process.exit(2);
}
const { status, signal, error } = spawnSync(program, process.argv.slice(2), { stdio: "inherit" });
if (error) {
  console.error(`error: ${program} can't be started: ${error.message}`);
} else if (signal) {
  process.kill(process.pid, signal);
}
process.exitCode = status ?? 2;
