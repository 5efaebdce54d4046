#!/usr/bin/env node
// The `evenkeel` command.
import { version } from "../package.json";
import { messageOf, printable } from "../shared/text.ts";
import { print, Refusal, say, table, UsageError } from "./command.ts";
import { COMMANDS } from "./commands.ts";

function overview(): string {
  const rows = Object.entries(COMMANDS).map(([name, { summary }]) => [`  ${name}`, summary]);
  return `Keeps unattended omp and Pi sessions on their model, visible and resumable.

usage: evenkeel COMMAND [--help]

${table(rows)}

Exit codes: 0 done; 1 failed or needs attention; 2 bad usage or input;
3 refused, to protect a session; 4 a panel's analysts are not independent.`;
}

async function main([name = "--help", ...args]: string[]): Promise<number> {
  if (["--help", "-h", "help", "--version"].includes(name)) {
    print(name === "--version" ? version : overview());
    return 0;
  }
  const command = Object.hasOwn(COMMANDS, name) ? COMMANDS[name] : undefined;
  if (!command) {
    const { suggest } = await import("../shared/suggest.ts");
    say(printable(`unknown command ${name}; ${suggest(name, Object.keys(COMMANDS))}`));
    return 2;
  }
  const usage = `usage: evenkeel ${command.usage}`;
  const own = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  if (own.includes("--help") || own.includes("-h")) {
    print([`${command.summary}.`, usage, command.details].filter(Boolean).join("\n\n"));
    return 0;
  }
  try {
    return await (await command.load()).default(args);
  } catch (error) {
    say(printable(error instanceof UsageError ? `${error.message}\n${usage}` : messageOf(error)));
    return error instanceof Refusal ? error.code : 1;
  }
}

process.exitCode = await main(process.argv.slice(2));
