// How omp carries out the router's steps. A subagent has a router of its own, for the model that it was launched on.
import type { Setup } from "../../../shared/extension.ts";
import { narrowed } from "../../../shared/hosts/omp/chains.ts";
import { canHoldSummaries, wrapRequests } from "../../../shared/hosts/omp/internals.ts";
import type { ModelRequest } from "../../../shared/hosts/omp/requests.ts";
import type { Settings } from "../../../shared/hosts/omp/settings.ts";
import type { OmpContext, OmpHost } from "../../../shared/hosts/types.ts";
import { processState } from "../../../shared/process-state.ts";
import { liveModel } from "../../../shared/session/branch.ts";
import { warnOnce } from "../../../shared/session/notify.ts";
import { createDriver, type Driver } from "../driver.ts";
import { PING, PING_SECONDS, type Traveller } from "../journey.ts";
import { askOnTheSide } from "./attempt.ts";
import { createGuard } from "./guard.ts";
import { createPinner, operatorOverlays } from "./pins.ts";
import { relayThrough } from "./relay.ts";
import { summariesOnOmp } from "./summary.ts";

export function routeOnOmp({ api: omp, internals }: OmpHost, setup: Setup): Driver {
  const { owner, policy } = setup;
  let overlays: unknown[] = [];
  let settings: Settings | undefined;
  let pin: ((route?: string[]) => void) | undefined;
  let restoreRetries: (() => void) | undefined;
  const ping: Traveller["ping"] = async (context, target, signal) => {
    const [ctx, model] = [context as OmpContext, target as ModelRequest[0]];
    const options = { signal, apiKey: await ctx.modelRegistry.getApiKey(model, ctx.sessionManager.getSessionId()) };
    const settings = { ...policy.current().fallback, timeout_seconds: PING_SECONDS };
    return (await askOnTheSide(ctx, [model, { messages: [PING] }, options], settings).catch(() => undefined))?.failure;
  };
  const driver = createDriver(setup, ping, (route) => narrowed(route, overlays));
  const guard = createGuard(omp, driver);
  const isOffRoute = (): boolean => !driver.mayAnswer(owner.current().live);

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

  omp.on("session_start", async (_, ctx) => {
    [overlays, settings] = await Promise.all([
      processState("overlays", () => operatorOverlays(ctx.cwd)),
      internals.settings(),
    ]);
    pin = settings && createPinner(ctx, internals, settings, overlays);
    pin?.(driver.route());

    const [session, sender] = [internals.session(), internals.sender()];
    if (canHoldSummaries(session)) summariesOnOmp(omp, ctx, session, setup, driver);
    if (sender) {
      wrapRequests(sender, (send) => {
        const relay = relayThrough(send, { ctx, session: sender, driver, policy, onStop });
        return (...request) => {
          afterStop();
          // Moving back would loop if omp answers the next failure with the same hop, as it may when it is not pinned.
          const mayLoop = owner.current().cause === "chain" || !settings;
          return guard.check(isOffRoute() && mayLoop) ? send(...request) : relay(...request);
        };
      });
    } else {
      // A request's context has that request's model, which may be an advisor's.
      omp.on(
        "before_provider_request",
        (_, request) => void guard.check(liveModel(request) === liveModel(ctx) && isOffRoute()),
      );
    }
    if (driver.isMisplaced(ctx)) await driver.prepare(ctx);
    if (driver.route() && !(sender && settings))
      warnOnce(ctx, `on this omp, ${(await internals.lacks(ctx)).join(" Also, ")}`);
  });

  /** With no relay, omp keeps its own cooldowns, and only a model outside the class is left. */
  async function prepare(_: unknown, ctx: OmpContext): Promise<undefined> {
    await policy.refresh(ctx);
    if (internals.sender() || isOffRoute()) await driver.prepare(ctx);
  }
  omp.on("before_agent_start", prepare);
  omp.on("tool_result", (event, ctx) => (isOffRoute() ? prepare(event, ctx) : undefined));
  omp.on("agent_end", async ({ willContinue }, ctx) => {
    afterStop();
    if (willContinue) return;
    driver.interrupt("ended");
    if (isOffRoute()) await prepare(undefined, ctx);
  });
  owner.subscribe((_, { type, by }) => (type === "opened" || by === "user") && pin?.(driver.route()));
  policy.onChange(() => pin?.(driver.route()));
  return driver;
}
