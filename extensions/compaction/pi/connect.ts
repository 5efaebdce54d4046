// Compaction on Pi.
import type { Context, PiApi, PiContext } from "../../../shared/hosts/types.ts";
import type { Tell } from "../advice.ts";
import { listeners } from "../context.ts";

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

async function compact(ctx: Context): Promise<void> {
  const release = ctx.mode === "rpc" ? holdPrompts() : undefined;
  await new Promise((onComplete, onError) => (ctx as PiContext).compact({ onComplete, onError })).finally(release);
}

/** Returns the function that compacts. */
export function connectPi(pi: PiApi, tell: Tell, defers: boolean): typeof compact {
  const { interrupt, defer } = listeners(tell);
  pi.on("input", interrupt("input"));
  pi.on("session_shutdown", interrupt("session"));
  pi.on("session_tree", interrupt("branch"));
  if (defers) pi.on("session_before_compact", ({ reason }, ctx) => defer(ctx, reason));
  return compact;
}
