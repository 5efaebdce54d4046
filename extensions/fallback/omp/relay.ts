// To omp's loop, a routed request is one stream. Inside it, each failure is put to the router and the request sent again.
import type { AgentSession } from "@oh-my-pi/pi-coding-agent";
import type { StreamFn } from "../../../shared/hosts/omp/internals.ts";
import {
  forLiveModel,
  type ModelRequest,
  type OmpEvent,
  type OmpReply,
  streamOf,
} from "../../../shared/hosts/omp/requests.ts";
import type { OmpContext } from "../../../shared/hosts/types.ts";
import { nameOf } from "../../../shared/models.ts";
import type { FollowedPolicy } from "../../../shared/policy/follow.ts";
import { usableModel } from "../../../shared/session/branch.ts";
import type { Driver } from "../driver.ts";
import { NO_ANSWER } from "../errors/kinds.ts";
import { restOf } from "../health.ts";
import { attemptOnOmp, failedReply } from "./attempt.ts";
import { cureFor } from "./cures.ts";

/** How often in a row omp may try a cure of its own before the router takes over. */
const OWN_TRIES = 2;

export interface Relay {
  ctx: OmpContext;
  session: AgentSession;
  driver: Driver;
  policy: FollowedPolicy;
  /** The run is to end on the error that comes next. */
  onStop(error: string): void;
}

/** Cursor runs tools while it streams, and marks those calls. Asking again would run them twice. */
function hasRunTools({ content }: OmpReply): boolean {
  return content.some((block) =>
    Object.getOwnPropertySymbols(block).some(({ description }) => /resolved/i.test(description ?? "")),
  );
}

/** After a subagent has handed its result in, or when only a notice of omp's began the turn, no answer is owed. */
function mayStaySilent({ agent }: AgentSession): boolean {
  const last = agent.state.messages.findLast(({ role }) => role !== "custom");
  return last?.role === "assistant" || (last?.role === "toolResult" && last.toolName === "yield" && !last.isError);
}

export function relayThrough(send: StreamFn, { ctx, session, driver, policy, onStop }: Relay): StreamFn {
  let ownTries = 0;

  function stopped(reply: OmpReply, error: string): OmpEvent {
    onStop(error);
    // omp takes these words for an overflow even in a quota error, and would compact.
    const errorMessage = error.replace(/too many tokens|token limit exceeded/gi, (words) => words.replaceAll(" ", "-"));
    return { type: "error", reason: "error", error: { ...reply, content: [], errorMessage, errorId: undefined } };
  }

  async function* relay(first: ModelRequest): AsyncGenerator<OmpEvent> {
    const signal = first[2]?.signal;
    for (let request = first; ; request = await forLiveModel(session, request)) {
      const [model, askedAt] = [nameOf(request[0]), Date.now()];
      const events = attemptOnOmp(ctx, send, request, policy.current().fallback);
      let next = await events.next();
      for (; !next.done; next = await events.next()) {
        // The loop reads no further than `done`.
        if (next.value.type === "done") {
          ownTries = 0;
          driver.afterAnswer(model, askedAt);
        }
        yield next.value;
      }
      if (!next.value) return;
      const { reply, failure } = next.value;
      if (failure.text === NO_ANSWER && mayStaySilent(session))
        return yield {
          type: "done",
          reason: "stop",
          message: { ...reply, stopReason: "stop", errorMessage: undefined },
        };
      const hasEquals = (driver.route() ?? []).some(
        (other) => other !== model && usableModel(ctx, other) && !restOf(other, Date.now()),
      );
      const hasCure = session.autoRetryEnabled !== false && cureFor(reply.api, failure.text)?.applies(reply, hasEquals);
      const isOmps = hasRunTools(reply) || (hasCure && ownTries++ < OWN_TRIES);
      const verdict = isOmps ? undefined : await driver.afterFailure(ctx, model, failure, signal);
      if (verdict?.is === "stop") return yield stopped(reply, verdict.error);
      if (verdict?.is !== "send") return yield { type: "error", reason: "error", error: reply };
      // A second start makes omp drop what the failed attempt had written.
      if (reply.content.length > 0)
        yield { type: "start", partial: { ...reply, content: [], stopReason: "stop", errorMessage: undefined } };
    }
  }

  async function* refuse(model: ModelRequest[0], error: string): AsyncGenerator<OmpEvent> {
    yield stopped(failedReply(model, error), error);
  }

  return async (...asked) => {
    const verdict = await driver.beforeRequest(ctx, asked[2]?.signal);
    if (verdict.is === "stop") return streamOf(refuse(asked[0], verdict.error));
    const request = verdict.is === "send" ? await forLiveModel(session, asked) : asked;
    return driver.handlesFailures() ? streamOf(relay(request)) : send(...request);
  };
}
