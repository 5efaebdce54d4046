// A session's routing, as each host's part uses it.
import type { Setup } from "../../shared/extension.ts";
import type { Context } from "../../shared/hosts/types.ts";
import { isAmong } from "../../shared/models.ts";
import { routeOf } from "../../shared/policy/routes.ts";
import { liveModel, usableModel } from "../../shared/session/branch.ts";
import { notify, warnOnce } from "../../shared/session/notify.ts";
import { announce } from "../../shared/session/signals.ts";
import { errorLine, messageOf } from "../../shared/text/text.ts";
import { createJourney, type Journey, LEAVE, type Traveller, type Verdict } from "./journey.ts";

export interface Driver extends Journey {
  /** The models that may answer, the primary first. Undefined if the policy leaves the session to its host. */
  route(): string[] | undefined;
  mayAnswer(model: string | undefined): boolean;
  /** Why the live model may not answer. */
  objection(): string;
  /** Whether failures are the router's business. With hops turned off, they are the host's. */
  handlesFailures(): boolean;
  /** Whether the session is on a model that nobody chose, or that the host cannot use. */
  isMisplaced(ctx: Context): boolean;
  /** Moves to the model that the next request would go to, if there is one. */
  prepare(ctx: Context, signal?: AbortSignal): Promise<void>;
}

export interface HostRouting extends Pick<Traveller, "ping" | "patienceSeconds"> {
  /** May take models out of a route. */
  narrow?(route: string[]): string[];
}

export function warnOfOwnFault(ctx: Context, error: unknown): void {
  const what = `a fault of its own (${errorLine(messageOf(error))}), so failover is left to the host, within the class.`;
  warnOnce(ctx, `met ${what} Please report this, with the host's version.`, "own fault");
}

export function createDriver({ host, owner, policy }: Setup, { narrow, ...hostRouting }: HostRouting): Driver {
  function route(): string[] | undefined {
    const { primary } = owner.current();
    const models = primary === undefined ? undefined : routeOf(policy.current(), primary);
    return models && (narrow?.(models) ?? models);
  }

  async function moveTo(ctx: Context, to: string, why: string): Promise<boolean> {
    const { live, primary, cause } = owner.current();
    if (live === to) return true;
    const moved = await owner.moveTo(ctx, to);
    if (!moved) warnOnce(ctx, `skipping ${to}: the host has no working key for it. Run \`evenkeel check\`.`);
    else if (cause === "other")
      notify(ctx, `${live} → ${to} (nobody chose ${live}; this session is on ${primary})`, "warning");
    else if (policy.current().fallback.notify_on_fallback)
      notify(ctx, `${live} → ${to} (${why})`, to === primary ? "info" : "warning");
    return moved;
  }

  const journey = createJourney(policy, {
    route: () => route() ?? [owner.current().primary ?? ""],
    live: () => owner.current().live ?? "",
    moveTo,
    ...hostRouting,
    tell: (signal) => announce(host.api, signal),
  });
  const handlesFailures = (): boolean => policy.current().fallback.enabled && route() !== undefined;

  async function beforeRequest(ctx: Context, signal?: AbortSignal): Promise<Verdict> {
    await policy.refresh(ctx);
    // An edit of the policy may have left a stand-in with no class.
    return route() || owner.current().cause === "router" ? journey.beforeRequest(ctx, signal) : LEAVE;
  }

  owner.subscribe((_, { type, by }) => type === "switched" && by === "user" && journey.interrupt("chosen"));
  host.onProgress(journey.afterOutput);
  return {
    ...journey,
    route,
    handlesFailures,
    beforeRequest,
    mayAnswer: (model = "") => isAmong(route() ?? [model], model),
    objection: () => `the policy does not let ${owner.current().live} stand in for ${owner.current().primary}`,
    isMisplaced: (ctx) => owner.current().cause === "other" || !usableModel(ctx, liveModel(ctx) ?? ""),
    async prepare(ctx, signal) {
      if (route()?.some((model) => usableModel(ctx, model))) await beforeRequest(ctx, signal);
    },
    async afterFailure(ctx, ...failure) {
      await policy.refresh(ctx);
      return handlesFailures() ? journey.afterFailure(ctx, ...failure) : LEAVE;
    },
  };
}
