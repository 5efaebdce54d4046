// omp announces hops only. Reverts, promotions and the user's own switches are found by looking.

import type { Setup } from "../../shared/extension.ts";
import { followChoice } from "../../shared/hosts/omp-choice.ts";
import { liveModel } from "../../shared/hosts/session.ts";
import type { Context, OmpApi, OmpContext } from "../../shared/hosts/types.ts";
import { sameName } from "../../shared/models.ts";
import { mayAnswer } from "../../shared/policy/routes.ts";
import { listen } from "../../shared/signals.ts";
import { errorLine } from "../../shared/text.ts";
import type { Cause, Change } from "./view.ts";

/** How soon a switch made by hand in an idle session reaches the record. */
const POLL_MS = 250;

export function followOmp(
  omp: OmpApi,
  { host, policy, loaded }: Setup,
  apply: (ctx: Context, change: Change) => void,
): void {
  const chosen = followChoice(omp);
  let main: Context | undefined;
  let hoppedTo: string | undefined;
  let reported: string | undefined;

  function look(): void {
    const model = main && liveModel(main);
    if (!main || !model) return;
    // The guard stops the request and goes back, so this model never answers.
    if (loaded.has("fallback") && !mayAnswer(policy, chosen() ?? model, model)) return;
    const automatic = model === hoppedTo ? "fallback" : "other";
    const cause: Cause = sameName(model, chosen() ?? model) ? "manual" : automatic;
    if (reported === `${model} ${cause}`) return;
    reported = `${model} ${cause}`;
    apply(main, { type: "model", model, cause });
  }

  host.onSession((ctx) => {
    if (!main && ctx.hasUI) (ctx as OmpContext).setInterval(look, POLL_MS);
    main = ctx;
    look();
  });
  host.onRun(look);
  host.onRequest(look);
  host.onSettled(look);
  host.onExit(look);
  listen(omp, ({ type }) => type === "switching" && look());
  omp.on("retry_fallback_applied", (_, ctx) => {
    hoppedTo = liveModel(ctx);
    look();
  });
  omp.on("auto_retry_start", ({ delayMs, errorMessage }) => {
    if (!main || delayMs <= 0) return;
    apply(main, { type: "outage", reason: errorLine(errorMessage) });
    apply(main, { type: "waiting", until: Date.now() + delayMs });
  });
}
