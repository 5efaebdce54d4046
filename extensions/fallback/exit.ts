// Both hosts drop some errors before they try a recovery, such as compacting. If that fails too, `-p` would exit 0.
import { writeSync } from "node:fs";
import type { Host } from "../../shared/hosts/host.ts";
import { errorLine } from "../../shared/text/text.ts";

export function failPrintRunsThatFail({ onReply, onExit }: Host, isRouted: () => boolean): void {
  let error: string | undefined;
  onReply((_, { stopReason, errorMessage }) => {
    error = stopReason === "error" ? errorMessage : undefined;
  });
  onExit(({ mode }) => {
    const unreported = mode === "print" && isRouted() && error;
    if (!unreported) return;
    process.once("exit", (code) => {
      if (code !== 0) return;
      writeSync(2, `${errorLine(unreported)}\n`);
      process.exitCode = 1;
    });
  });
}
