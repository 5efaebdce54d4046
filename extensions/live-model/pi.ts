// Pi announces every switch, and does not say who made it. The fallback extension announces its own beforehand.
import { liveModel } from "../../shared/hosts/session.ts";
import type { Context, Lifecycle, PiApi } from "../../shared/hosts/types.ts";
import { nameOf } from "../../shared/models.ts";
import { listen } from "../../shared/signals.ts";
import type { Change } from "./view.ts";

export function followPi(pi: PiApi, host: Lifecycle, apply: (ctx: Context, change: Change) => void): void {
  let ours: string | undefined;
  listen(pi, (signal) => {
    if (signal.type === "switching") ours = signal.to;
  });
  pi.on("model_select", (event, ctx) => {
    const model = nameOf(event.model);
    apply(ctx, { type: "model", model, cause: model === ours ? "fallback" : "manual" });
    ours = undefined;
  });
  host.onSession((ctx) => {
    const model = liveModel(ctx);
    if (model) apply(ctx, { type: "model", model, cause: model === host.primary(ctx) ? "manual" : "fallback" });
  });
}
