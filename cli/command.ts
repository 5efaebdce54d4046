import { type ParseArgsConfig, parseArgs } from "node:util";
import { messageOf, printable } from "../shared/text/text.ts";

/** 0 done; 1 failed or needs attention; 2 bad usage or input; 3 refused, to protect a session; 4 not independent. */
export type ExitCode = 0 | 1 | 2 | 3 | 4;

/** Ends the command with a message that names the cause and the next step. */
export class Refusal extends Error {
  constructor(
    readonly code: ExitCode,
    message: string,
  ) {
    super(message);
  }
}

/** Bad arguments. The command's usage is printed after the message. */
export class UsageError extends Refusal {
  constructor(message: string) {
    super(2, message);
  }
}

type Options = NonNullable<ParseArgsConfig["options"]>;
type Parsed<Given extends Options> = ReturnType<typeof parseArgs<{ options: Given; allowPositionals: true }>>;

export const FLAG = { type: "boolean" } as const;
export const TEXT = { type: "string" } as const;
export const TEXTS = { type: "string", multiple: true } as const;

export function parse<const Given extends Options>(args: string[], options: Given, mostPositionals = 0): Parsed<Given> {
  let parsed: Parsed<Given>;
  try {
    parsed = parseArgs({ args, options, allowPositionals: true });
  } catch (error) {
    throw new UsageError(messageOf(error).replace(/\. To specify.*/s, ""));
  }
  const extra = parsed.positionals[mostPositionals];
  if (extra !== undefined) throw new UsageError(`unexpected argument: ${extra}`);
  return parsed;
}

export function required(value: string | undefined, what: string): string {
  if (!value) throw new UsageError(`missing ${what}`);
  return value;
}

export function write(text: string): void {
  // An error means that the reader has gone, as `head` does.
  if (process.stdout.listenerCount("error") === 0) process.stdout.on("error", () => process.exit());
  process.stdout.write(text);
}

export function print(text: string): void {
  write(`${text}\n`);
}

/** Prints a result as JSON or for a person. */
export function report(json: boolean | undefined, result: unknown, text: () => string): void {
  print(json ? JSON.stringify(result, null, 2) : text());
}

/** For what is not the result: progress, warnings and refusals. */
export function say(text: string): void {
  process.stderr.write(`evenkeel: ${text}\n`);
}

export interface Command {
  usage: string;
  summary: string;
  details?: string;
  load(): Promise<{ default(args: string[]): number | Promise<number> }>;
}

export async function execute(command: Command, args: string[]): Promise<number> {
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
