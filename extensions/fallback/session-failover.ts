// A session's routing, as each host's part uses it.
import { liveModel, usableModel } from "../../shared/hosts/branch.ts";
import { notify, warnOnce } from "../../shared/hosts/notify.ts";
import type { Context } from "../../shared/hosts/types.ts";
import { isAmong } from "../../shared/models.ts";
import { routeOf } from "../../shared/policy/routes.ts";
import type { Setup } from "../../shared/session/extension.ts";
import { announce } from "../../shared/session/signals.ts";
import { errorLine, messageOf } from "../../shared/text/text.ts";
import { createFailover, type Failover, type FailoverSubject, LEAVE, type Verdict } from "./failover.ts";

export interface SessionFailover extends Failover {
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

export interface HostRouting extends Pick<FailoverSubject, "ping" | "patienceSeconds"> {
  /** May take models out of a route. */
  narrow?(route: string[]): string[];
}

export function warnOfOwnFault(ctx: Context, error: unknown): void {
  const what = `a fault of its own (${errorLine(messageOf(error))}), so failover is left to the host, within the class.`;
  warnOnce(ctx, `met ${what} Please report this, with the host's version.`, "own fault");
}

export function createSessionFailover(
  { host, sessionModel, policy }: Setup,
  { narrow, ...hostRouting }: HostRouting,
): SessionFailover {
  function route(): string[] | undefined {
    const { primary } = sessionModel.current();
    const models = primary === undefined ? undefined : routeOf(policy.current(), primary);
    return models && (narrow?.(models) ?? models);
  }

  async function moveTo(ctx: Context, to: string, why: string): Promise<boolean> {
    const { live, primary, cause } = sessionModel.current();
    if (live === to) return true;
    const moved = await sessionModel.moveTo(ctx, to);
    if (!moved) warnOnce(ctx, `skipping ${to}: the host has no working key for it. Run \`evenkeel check\`.`);
    else if (cause === "other")
      notify(ctx, `${live} → ${to} (nobody chose ${live}; this session is on ${primary})`, "warning");
    else if (policy.current().fallback.notify_on_fallback)
      notify(ctx, `${live} → ${to} (${why})`, to === primary ? "info" : "warning");
    return moved;
  }

  const failover = createFailover(policy, {
    route: () => route() ?? [sessionModel.current().primary ?? ""],
    live: () => sessionModel.current().live ?? "",
    followsClass: () => sessionModel.current().followsClass === true,
    moveTo,
    ...hostRouting,
    tell: (signal) => announce(host.api, signal),
  });
  const handlesFailures = (): boolean => policy.current().fallback.enabled && route() !== undefined;

  async function beforeRequest(ctx: Context, signal?: AbortSignal, isEarly?: boolean): Promise<Verdict> {
    await policy.refresh(ctx);
    const { max_usd_per_day, reserve } = policy.current().spending;
    const boundsSpending = max_usd_per_day !== undefined || Object.keys(reserve).length > 0;
    // An edit of the policy may have left a stand-in with no class. The bounds on spending hold without one too.
    const { cause, live = "" } = sessionModel.current();
    const isBounded = boundsSpending && cause === "user" && usableModel(ctx, live);
    const isOurs = route() || cause === "router" || isBounded;
    return isOurs ? failover.beforeRequest(ctx, signal, isEarly) : LEAVE;
  }

  sessionModel.subscribe((_, { type, by }) => type === "switched" && by === "user" && failover.interrupt("chosen"));
  host.onProgress(failover.afterOutput);
  host.onCompacted(failover.afterCompaction);
  return {
    ...failover,
    route,
    handlesFailures,
    beforeRequest,
    mayAnswer: (model = "") => isAmong(route() ?? [model], model),
    objection: () =>
      `the policy does not let ${sessionModel.current().live} stand in for ${sessionModel.current().primary}`,
    isMisplaced: (ctx) => sessionModel.current().cause === "other" || !usableModel(ctx, liveModel(ctx) ?? ""),
    async prepare(ctx, signal) {
      if (route()?.some((model) => usableModel(ctx, model))) await beforeRequest(ctx, signal, true);
    },
    async afterFailure(ctx, ...failure) {
      await policy.refresh(ctx);
      return handlesFailures() ? failover.afterFailure(ctx, ...failure) : LEAVE;
    },
  };
}
