// Compaction on Pi.
import type { Context, PiApi, PiContext } from "../../shared/hosts/types.ts";
import type { Adviser } from "./adviser.ts";

/**
 * Pi's rpc mode fails a prompt that arrives during a compaction, before any hook sees it. So the first prompt, and
 * whatever follows it, is left waiting in stdin. Returns the function that lets it through.
 */
function holdPrompts(): () => void {
  const { stdin } = process;
  const readers = stdin.listeners("data") as ((chunk: Buffer | string) => void)[];
  let passed = "";
  const gate = (chunk: Buffer | string): void => {
    if (!/"type"\s*:\s*"prompt"/.test(passed + chunk)) {
      passed = (passed + chunk).slice((passed + chunk).lastIndexOf("\n") + 1);
      for (const read of readers) read(chunk);
      return;
    }
    stdin.pause();
    stdin.unshift(chunk);
  };
  stdin.on("data", gate);
  for (const read of readers) stdin.off("data", read);
  return () => {
    for (const read of readers) stdin.on("data", read);
    stdin.off("data", gate).resume();
  };
}

export async function compactOnPi(ctx: Context): Promise<void> {
  const release = ctx.mode === "rpc" ? holdPrompts() : undefined;
  await new Promise((onComplete, onError) => (ctx as PiContext).compact({ onComplete, onError })).finally(release);
}

export function connectPi(pi: PiApi, adviser: Adviser, defer: boolean): void {
  pi.on("input", (_, ctx) => adviser.interrupt(ctx, "input"));
  pi.on("model_select", (_, ctx) => adviser.reset(ctx, "model"));
  pi.on("session_shutdown", (_, ctx) => adviser.reset(ctx, "session"));
  pi.on("session_tree", (_, ctx) => adviser.reset(ctx, "branch"));
  if (defer)
    pi.on("session_before_compact", ({ reason }, ctx) => (adviser.defers(ctx, reason) ? { cancel: true } : undefined));
}
