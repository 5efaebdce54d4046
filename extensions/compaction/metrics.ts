// JSON Lines for comparing timing policies. Numbers and fixed words only, never text from the conversation.
import { appendFileSync } from "node:fs";
import { dirname } from "node:path";
import { tryWrite } from "../../shared/hosts/notify.ts";
import type { Context } from "../../shared/hosts/types.ts";
import { makeFolder } from "../../shared/state/write.ts";

export type Note = [event: string, fields?: Record<string, string | number | boolean | null | undefined>];
export type Metrics = (ctx: Context, ...note: Note) => void;

export function metricsTo(path: () => string | undefined): Metrics {
  return (ctx, event, fields) => {
    const file = path();
    if (!file) return;
    tryWrite(ctx, () => {
      const line = JSON.stringify({ event, at: Date.now(), session: ctx.sessionManager.getSessionId(), ...fields });
      makeFolder(dirname(file));
      appendFileSync(file, `${line}\n`, { mode: 0o600 });
    });
  };
}
