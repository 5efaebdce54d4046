// Telling the user, without touching the model's context.
import { writeSync } from "node:fs";
import { processState } from "../process-state.ts";
import { messageOf, printable } from "../text/text.ts";
import type { Context } from "./types.ts";

type Level = "info" | "warning" | "error";

/** With no UI a notice would vanish, so it goes to stderr. */
export function notify(ctx: Context, text: string, level: Level = "info"): void {
  const line = `evenkeel: ${printable(text)}`;
  if (ctx.hasUI) ctx.ui.notify(line, level);
  else process.stderr.write(`${line}\n`);
}

export function warnOnce(ctx: Context, text: string, topic: string = text): void {
  const said = processState("said", () => new Set<string>());
  if (said.has(topic)) return;
  said.add(topic);
  notify(ctx, text, "warning");
}

export function warnOfWrite(ctx: Context, error: unknown): void {
  warnOnce(ctx, `cannot write its state (${messageOf(error)}). The session goes on without it.`, "write");
}

/** Runs a write to the state folder, and says whether it worked. A failure never reaches the host. */
export function tryWrite(ctx: Context, write: () => void): boolean {
  try {
    write();
    return true;
  } catch (error) {
    warnOfWrite(ctx, error);
    return false;
  }
}

export function cancelledFor(ctx: Context, reason: string | undefined): { cancel: true } | undefined {
  if (reason) notify(ctx, reason, "error");
  return reason ? { cancel: true } : undefined;
}

/** Ends the host before it sends anything, with the exit code of a refusal. */
export function refuseToRun(reason: string): never {
  writeSync(2, `evenkeel: ${printable(reason)}\n`);
  process.exit(3);
}
