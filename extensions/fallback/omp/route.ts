// How omp carries out the router's steps. A subagent has a router of its own, for the model that it was launched on.
import { liveModel } from "../../../shared/hosts/branch.ts";
import type { OmpHost } from "../../../shared/hosts/host.ts";
import { warnOnce } from "../../../shared/hosts/notify.ts";
import { narrowed } from "../../../shared/hosts/omp/chains.ts";
import { canHoldSummaries, type StreamFn } from "../../../shared/hosts/omp/internals.ts";
import type { ModelRequest } from "../../../shared/hosts/omp/requests.ts";
import type { Settings } from "../../../shared/hosts/omp/settings.ts";
import { isOlderThan } from "../../../shared/hosts/omp/version.ts";
import type { OmpContext } from "../../../shared/hosts/types.ts";
import { nameOf } from "../../../shared/models.ts";
import { processState } from "../../../shared/process-state.ts";
import type { Setup } from "../../../shared/session/extension.ts";
import { type FailoverSubject, PING, PING_SECONDS } from "../failover.ts";
import { createSessionFailover, type SessionFailover, warnOfOwnFault } from "../session-failover.ts";
import { createGuard } from "./guard.ts";
import { createPinner, operatorOverlays, type Pinner } from "./pins.ts";
import { relayThrough } from "./relay.ts";
import { askOnTheSide } from "./send-once.ts";
import { summariesOnOmp } from "./summary.ts";
import type { Sending } from "./watch.ts";

const ANOTHER_MODEL = "[evenkeel] Another model is answering now. Carry on.";

/** How long omp itself would wait for a reset that a provider has stated. */
function patienceOf(settings: Settings | undefined): number {
  const limitMs = settings?.get("retry.maxDelayMs");
  if (settings?.get("retry.waitForUsageReset") === true || limitMs === 0) return Number.POSITIVE_INFINITY;
  return Number(limitMs ?? 0) / 1000;
}

export function routeOnOmp(host: OmpHost, setup: Setup): SessionFailover {
  const { api: omp, internals } = host;
  const { sessionModel, policy } = setup;
  let overlays: unknown[] = [];
  let settings: Settings | undefined;
  let pinner: Pinner | undefined;
  let restoreRetries: (() => void) | undefined;
  let isRelayBroken = false;

  const hasAttemptLimit = !isOlderThan(omp, "19.9.4");
  const sending = (ctx: OmpContext): Sending => ({ ctx, settings: policy.current().fallback, hasAttemptLimit });
  const ping: FailoverSubject["ping"] = async (context, target, signal) => {
    const ctx = context as OmpContext;
    const model = target as ModelRequest[0];
    const options = { signal, apiKey: ctx.modelRegistry.resolver(model, ctx.sessionManager.getSessionId()) };
    const patient = { ...sending(ctx), settings: { ...policy.current().fallback, timeout_seconds: PING_SECONDS } };
    return (await askOnTheSide(patient, [model, { messages: [PING] }, options]).catch(() => undefined))?.failure;
  };
  const failover = createSessionFailover(setup, {
    ping,
    narrow: (route) => narrowed(route, overlays),
    patienceSeconds: () => patienceOf(settings),
  });
  const guard = createGuard(omp, failover);
  const hasRelay = (): boolean => internals.sender() !== undefined && !isRelayBroken;
  const isOffRoute = (): boolean => !failover.mayAnswer(sessionModel.current().live);
  const pin = (): void => pinner?.(failover.route(), hasRelay());

  function onStop(error: string): void {
    guard.expectEnd(error);
    if (!settings?.get("retry.enabled")) return;
    settings.set("retry.enabled", false);
    restoreRetries = () => settings?.set("retry.enabled", true);
  }

  function afterStop(): void {
    restoreRetries?.();
    restoreRetries = undefined;
  }

  function relayed(
    ctx: OmpContext,
    session: NonNullable<ReturnType<typeof internals.sender>>,
    send: StreamFn,
  ): StreamFn {
    const plainSend: StreamFn = (...request) => {
      guard.check(!failover.mayAnswer(nameOf(request[0])));
      return send(...request);
    };
    const onBreak = (error: unknown): StreamFn => {
      isRelayBroken = true;
      warnOfOwnFault(ctx, error);
      pin();
      return async (...request) => {
        // omp blames a failure on the live model, so that has to be the one which is asked.
        const model = nameOf(request[0]);
        if (model !== sessionModel.current().live && failover.mayAnswer(model)) await sessionModel.moveTo(ctx, model);
        return plainSend(...request);
      };
    };
    const relay = relayThrough(send, { session, failover, sending: () => sending(ctx), onStop, onBreak });
    return (...request) => {
      afterStop();
      if (isRelayBroken) return plainSend(...request);
      // Moving back would loop if omp answers the next failure with the same hop, as it may when it is not pinned.
      const mayLoop = sessionModel.current().cause === "chain" || !settings;
      return guard.check(isOffRoute() && mayLoop) ? send(...request) : relay(...request);
    };
  }

  omp.on("session_start", async (_, ctx) => {
    [overlays, settings] = await Promise.all([
      processState("overlays", () => operatorOverlays(ctx.cwd)),
      internals.settings(),
    ]);
    pinner = settings && createPinner(ctx, internals, settings, overlays);
    pin();

    const session = internals.session();
    const sender = internals.sender();
    if (canHoldSummaries(session)) summariesOnOmp(host, session, { setup, failover, sending: () => sending(ctx) });
    if (sender) {
      internals.wrapRequests((send) => relayed(ctx, sender, send));
    } else {
      // A request's context has that request's model, which may be an advisor's.
      omp.on(
        "before_provider_request",
        (_, request) => void guard.check(liveModel(request) === liveModel(ctx) && isOffRoute()),
      );
    }
    if (failover.isMisplaced(ctx)) await failover.prepare(ctx);
    if (failover.route() && !(sender && settings))
      warnOnce(ctx, `on this omp, ${(await internals.lacks(ctx)).join(" Also, ")}`);
  });

  /** With no relay, omp keeps its own cooldowns, and only a model outside the class is left. */
  async function prepare(_: unknown, ctx: OmpContext): Promise<undefined> {
    await policy.refresh(ctx);
    if (hasRelay() || isOffRoute()) await failover.prepare(ctx);
  }
  omp.on("before_agent_start", prepare);
  omp.on("tool_result", (event, ctx) => (isOffRoute() ? prepare(event, ctx) : undefined));
  omp.on("agent_end", async (event, ctx) => {
    afterStop();
    if (event.willContinue || host.endOfRun.isPutOff(event, ctx)) return;
    failover.interrupt("ended");
    if (isOffRoute()) await prepare(undefined, ctx);
  });
  host.endOfRun.goOnWith((ctx) => (failover.giveUpOnCompaction(ctx) ? ANOTHER_MODEL : undefined));
  sessionModel.subscribe((_, { type, by }) => (type === "opened" || by === "user") && pin());
  policy.onChange(pin);
  return failover;
}
