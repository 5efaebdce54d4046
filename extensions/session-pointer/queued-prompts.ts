// Lets `evenkeel resume` carry an open session's work on, with no terminal and no rpc client of its own.
import type { Host } from "../../shared/hosts/host.ts";
import type { Context } from "../../shared/hosts/types.ts";
import { processState } from "../../shared/process-state.ts";
import { takeQueuedPrompt } from "../../shared/state/queued-prompt.ts";
import { attempt } from "../../shared/state/read.ts";
import { isHeadless } from "../../shared/task/mode.ts";

const POLL_MS = 500;

export function sendQueuedPrompts({ api, canPrompt }: Host, task: string, ctx: Context): void {
  // Each session has an API of its own, and an earlier one throws when touched.
  const polling = processState<{ timer?: NodeJS.Timeout }>("queued-prompts", () => ({}));
  clearInterval(polling.timer);
  if (isHeadless(ctx)) return;
  const look = (): void => {
    // A session that is at work needs no prompt, and one that is busy with something else gets it later.
    if (ctx.isIdle() && !canPrompt(ctx)) return;
    const prompt = takeQueuedPrompt(task);
    if (prompt && ctx.isIdle()) api.sendUserMessage(prompt);
  };
  polling.timer = setInterval(() => attempt(look), POLL_MS).unref();
}
