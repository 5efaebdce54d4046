// To omp's loop, a routed request is one stream. Inside it, each failure is put to the router and the request sent again.
import type { AgentSession } from "@oh-my-pi/pi-coding-agent";
import { usableModel } from "../../../shared/hosts/branch.ts";
import type { StreamFn } from "../../../shared/hosts/omp/internals.ts";
import {
  forLiveModel,
  type ModelRequest,
  type OmpEvent,
  type OmpReply,
  streamOf,
} from "../../../shared/hosts/omp/requests.ts";
import { nameOf } from "../../../shared/models.ts";
import { NO_ANSWER } from "../errors/kinds.ts";
import { cooldownInForce } from "../health.ts";
import type { SessionFailover } from "../session-failover.ts";
import { ownRecoveryFor } from "./own-recovery.ts";
import { failedReply, type Outcome, sendOnceOnOmp } from "./send-once.ts";
import type { Sending } from "./watch.ts";

/** How often in a row omp may try a recovery of its own before the router takes over. */
const OWN_TRIES = 2;

export interface Relay {
  session: AgentSession;
  failover: SessionFailover;
  sending(): Sending;
  /** The run is to end on the error that comes next. */
  onStop(error: string): void;
  /** Our own code has thrown. Returns the sender that takes the relay's place. */
  onBreak(error: unknown): StreamFn;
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

/** A second start makes omp drop what a failed try had written. */
function restart(reply: OmpReply): OmpEvent {
  return { type: "start", partial: { ...reply, content: [], stopReason: "stop", errorMessage: undefined } };
}

export function relayThrough(send: StreamFn, { session, failover, sending, onStop, onBreak }: Relay): StreamFn {
  let ownTries = 0;

  function stopped(reply: OmpReply, error: string): OmpEvent {
    onStop(error);
    // omp takes these words for an overflow even in a quota error, and would compact.
    const errorMessage = error.replace(/too many tokens|token limit exceeded/gi, (words) => words.replaceAll(" ", "-"));
    return { type: "error", reason: "error", error: { ...reply, content: [], errorMessage, errorId: undefined } };
  }

  /** The event that ends the stream after a failure, or undefined if the request is to be sent again. */
  async function lastEvent(
    [asked, , options]: ModelRequest,
    { reply, failure }: Extract<Outcome, { is: "failed" }>,
  ): Promise<OmpEvent | undefined> {
    const { ctx } = sending();
    const model = nameOf(asked);
    if (failure.text === NO_ANSWER && mayStaySilent(session))
      return { type: "done", reason: "stop", message: { ...reply, stopReason: "stop", errorMessage: undefined } };
    const hasEquals = (failover.route() ?? []).some(
      (other) => other !== model && usableModel(ctx, other) && !cooldownInForce(other, Date.now()),
    );
    const canRecover =
      session.autoRetryEnabled !== false && ownRecoveryFor(reply.api, failure.text)?.applies(reply, hasEquals);
    const isOmps = hasRunTools(reply) || (canRecover && ownTries++ < OWN_TRIES);
    const verdict = isOmps ? undefined : await failover.afterFailure(ctx, model, failure, options?.signal);
    if (verdict?.is === "stop") return stopped(reply, verdict.error);
    return verdict?.is === "send" ? undefined : { type: "error", reason: "error", error: reply };
  }

  async function* tryOnce(request: ModelRequest): AsyncGenerator<OmpEvent, Outcome> {
    const askedAt = Date.now();
    const events = sendOnceOnOmp(sending(), send, request);
    for (let next = await events.next(); ; next = await events.next()) {
      if (next.done) return next.value;
      // The loop reads no further than `done`.
      if (next.value.type === "done") noteAnswer(nameOf(request[0]), askedAt);
      yield next.value;
    }
  }

  function noteAnswer(model: string, askedAt: number): void {
    ownTries = 0;
    try {
      failover.afterAnswer(model, askedAt);
    } catch (error) {
      onBreak(error);
    }
  }

  async function* relay(first: ModelRequest): AsyncGenerator<OmpEvent> {
    let request = first;
    let outcome: Outcome | undefined;
    try {
      for (outcome = yield* tryOnce(request); outcome.is === "failed"; outcome = yield* tryOnce(request)) {
        const last = await lastEvent(request, outcome);
        if (last) return yield last;
        request = await forLiveModel(session, request);
        if (outcome.reply.content.length > 0) yield restart(outcome.reply);
      }
    } catch (error) {
      if (request[2]?.signal?.aborted) throw error;
      const plainSend = onBreak(error);
      if (outcome?.is === "failed" && outcome.reply.content.length > 0) yield restart(outcome.reply);
      return yield* await plainSend(...request);
    }
    if (outcome.is === "thrown") throw outcome.error;
  }

  async function* refuse(model: ModelRequest[0], error: string): AsyncGenerator<OmpEvent> {
    yield stopped(failedReply(model, error), error);
  }

  return async (...asked) => {
    let request = asked;
    try {
      const verdict = await failover.beforeRequest(sending().ctx, asked[2]?.signal);
      if (verdict.is === "stop") return streamOf(refuse(asked[0], verdict.error));
      if (verdict.is === "send") request = await forLiveModel(session, asked);
      if (failover.handlesFailures()) return streamOf(relay(request));
    } catch (error) {
      if (asked[2]?.signal?.aborted) throw error;
      return onBreak(error)(...request);
    }
    return send(...request);
  };
}
