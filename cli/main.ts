#!/usr/bin/env node
// The `evenkeel` command. Supervisors poll `status`, so this bundle holds that and nothing else.
import { execute } from "./command.ts";
import { STATUS } from "./status/status.ts";

const args = process.argv.slice(2);
if (args[0] === "status" && !args.includes("--watch")) {
  process.exitCode = await execute(STATUS, args.slice(1));
} else {
  const { dispatch }: typeof import("./commands.ts") = await import(new URL("commands.mjs", import.meta.url).href);
  process.exitCode = await dispatch(args);
}
