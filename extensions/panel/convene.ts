// /panel: starts the command, and delivers what it prints into the session.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { text } from "node:stream/consumers";
import { commandLine } from "../../shared/command-line.ts";
import { notify } from "../../shared/hosts/notify.ts";
import type { Api, Context } from "../../shared/hosts/types.ts";
import { messageOf } from "../../shared/text/text.ts";

const STATUS_KEY = "evenkeel-panel";

async function runPanel(ctx: Context, question: string): Promise<{ code: number; result: string; progress: string }> {
  const [, reduced, asked] = /^(--reduced\s+)?(.*)$/s.exec(question) ?? [];
  const args = ["panel", "start", ...(reduced ? ["--reduced"] : []), "--question-file", "-"];
  // Detached, so that a panel which has been paid for outlives the session.
  const child = spawn(...commandLine(...args), { cwd: ctx.cwd, detached: true });
  child.stdin.on("error", () => undefined).end(asked);
  const [[code], result, progress] = await Promise.all([once(child, "close"), text(child.stdout), text(child.stderr)]);
  return { code, result, progress };
}

export async function convene(api: Api, ctx: Context, question: string): Promise<void> {
  if (!question) return notify(ctx, "usage: /panel [--reduced] <question>", "warning");
  ctx.ui.setStatus(STATUS_KEY, "panel at work");
  notify(ctx, "the panel has started; its verdict will arrive here. `evenkeel panel status` shows its progress.");
  const delivery = runPanel(ctx, question)
    .catch((error) => ({ code: 1, result: "", progress: `could not start the panel: ${messageOf(error)}` }))
    .then(({ code, result, progress }) => {
      ctx.ui.setStatus(STATUS_KEY, undefined);
      if (code === 0)
        api.sendMessage(
          { customType: STATUS_KEY, content: result, display: true },
          { triggerTurn: false, deliverAs: "followUp" },
        );
      else notify(ctx, (result || progress).replace(/^evenkeel: /, "").trim(), "error");
    })
    // The session may have been replaced by now; the verdict is on disk all the same.
    .catch(() => undefined);
  if (!ctx.hasUI) await delivery;
}
