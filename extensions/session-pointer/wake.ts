// Lets `evenkeel resume` carry a live session's work on, with no terminal and no rpc client of its own.
import { isHeadless } from "../../shared/hosts/branch.ts";
import type { Host } from "../../shared/hosts/host.ts";
import type { Context } from "../../shared/hosts/types.ts";
import { processState } from "../../shared/process-state.ts";
import { attempt } from "../../shared/state/read.ts";
import { takeWake } from "../../shared/state/task-files.ts";

const POLL_MS = 500;

export function listenForWake({ api, canPrompt }: Host, task: string, ctx: Context): void {
  // Each session has an API of its own, and an earlier one throws when touched.
  const listening = processState<{ timer?: NodeJS.Timeout }>("wake", () => ({}));
  clearInterval(listening.timer);
  if (isHeadless(ctx)) return;
  const look = (): void => {
    // A session that is at work needs no prompt, and one that is busy with something else gets it later.
    if (ctx.isIdle() && !canPrompt(ctx)) return;
    const prompt = takeWake(task);
    if (prompt && ctx.isIdle()) api.sendUserMessage(prompt);
  };
  listening.timer = setInterval(() => attempt(look), POLL_MS).unref();
}
