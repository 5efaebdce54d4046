// Stops a request that omp's own routing would send outside the session's class.
import { holdSummaries, wrapLiveRequests } from "../../../shared/hosts/omp/internals.ts";
import type { OmpApi, OmpContext } from "../../../shared/hosts/types.ts";
import { sameName } from "../../../shared/models.ts";
import type { Policy } from "../../../shared/policy/load.ts";
import { mayAnswer, standInsFor } from "../../../shared/policy/routes.ts";
import { liveModel } from "../../../shared/session/branch.ts";
import type { ModelOwner } from "../../../shared/session/model-owner.ts";
import { notify } from "../../../shared/session/notify.ts";
import { announce } from "../../../shared/session/signals.ts";
import { errorLine } from "../../../shared/text/text.ts";
import { KINDS } from "../errors/classify.ts";
import { assess } from "../errors/failure.ts";

export function guard(omp: OmpApi, policy: Policy, owner: ModelOwner): void {
  const chosen = (): string | undefined => owner.current().primary;
  /** Its `model` is the live one. A request's context has that request's, which may be an advisor's. */
  let session: OmpContext | undefined;
  let providerError: string | undefined;
  let hops = 0;
  let veto: { why: string; error: string } | undefined;

  function objection(ctx: OmpContext): string | undefined {
    const [primary, live] = [chosen(), liveModel(ctx)];
    if (!primary || !live) return undefined;
    if (!mayAnswer(policy, primary, live)) return `the policy does not let ${live} stand in for ${primary}`;
    if (standInsFor(policy, primary).length === 0) return undefined; // The policy leaves this session to omp.
    // omp hops on any hard error. It is overruled only where the first provider asked blames the request itself.
    const failure =
      hops === 1 && providerError ? assess({ text: providerError }, policy.fallback, Date.now()) : undefined;
    if (failure?.explicit && !KINDS[failure.kind].failOver)
      return `another model is no cure for a ${failure.kind.replace("_", " ")} error`;
    const limit = policy.fallback.max_fallback_attempts;
    return hops > limit ? `max_fallback_attempts (${limit}) is used up` : undefined;
  }

  // Only the request is a safe place: a switch inside `retry_fallback_applied` loops, and an abort there exits 0.
  function check(): void {
    const why = session && objection(session);
    if (!session || !why) return;
    veto = { why, error: providerError ?? `evenkeel: ${why}` };
    announce(omp, { type: "outage", reason: why });
    announce(omp, { type: "stopped", error: veto.error });
    session.abort();
  }

  async function goHome(ctx: OmpContext): Promise<void> {
    const primary = objection(ctx) && chosen();
    hops = 0;
    providerError = undefined;
    if (primary) await owner.moveTo(ctx, primary);
  }

  omp.on("session_start", (_, ctx) => {
    session = ctx;
    // A model's `compactionModel` is the user's own choice.
    holdSummaries(
      omp,
      ctx,
      (model) => mayAnswer(policy, chosen() ?? model, model) || sameName(ctx.model?.compactionModel ?? "", model),
    );
    // A few of omp's providers never fire `before_provider_request`.
    wrapLiveRequests(omp, ctx, (send) => (...request) => {
      check();
      return send(...request);
    });
  });
  omp.on("before_provider_request", (_, ctx) => {
    if (!veto && session && liveModel(session) === liveModel(ctx)) check();
  });
  omp.on("auto_retry_start", ({ errorMessage, delayMs }) => {
    providerError = errorMessage;
    // omp may go round a class again after a wait; only hops with none between them are in a row.
    if (delayMs > 0) hops = 0;
  });
  omp.on("retry_fallback_applied", () => {
    hops++;
  });
  omp.on("message_end", ({ message }) => {
    if (message.role !== "assistant" || message.stopReason === "error" || message.stopReason === "aborted") return;
    providerError = undefined;
    hops = 0;
  });
  omp.on("agent_end", async ({ willContinue, messages }, ctx) => {
    if (willContinue) return;
    const stopped = veto;
    veto = undefined;
    if (stopped) {
      // omp would report "Request was aborted".
      const last = messages.findLast((message) => message.role === "assistant");
      if (last?.stopReason === "aborted") last.errorMessage = stopped.error;
      const queued = ctx.hasPendingMessages() ? " Queued messages will go with the next prompt." : "";
      notify(ctx, `stopped: ${stopped.why}.${queued} The error was: ${errorLine(stopped.error)}`, "error");
    }
    await goHome(ctx);
  });
  // `agent_end` is not awaited, so the next prompt may come first.
  omp.on("before_agent_start", (_, ctx) => goHome(ctx));
}
