// Ends one model request with an error of our own wording, without aborting the run that it belongs to.
import { SILENCE } from "./errors/kinds.ts";

const LATE_MS = 500;

interface StreamEvent {
  type: string;
  error?: object;
}

interface Stream<Event> {
  push(event: Event): void;
  /** omp: the provider is waiting for a tool of ours. */
  hasPendingLocalWork?: boolean;
}

export interface Interruption {
  /** To pass to the request in place of the run's own signal. */
  signal: AbortSignal;
  fail(text: string, status?: number): void;
  /** The text that `fail` was given. */
  failure(): string | undefined;
  /** Turns the abort that `fail` causes into its error, and fails a stream that is silent for too long. */
  attach<Event extends StreamEvent>(stream: Stream<Event>, silenceSeconds: number): void;
}

export function createInterruption(runSignal: AbortSignal | undefined): Interruption {
  const controller = new AbortController();
  const signal = runSignal ? AbortSignal.any([runSignal, controller.signal]) : controller.signal;
  let failure: { errorMessage: string; [field: string]: unknown } | undefined;

  function fail(errorMessage: string, errorStatus?: number): void {
    failure ??= { errorMessage, errorStatus, stopReason: "error", errorId: undefined };
    controller.abort();
  }

  return {
    signal,
    fail,
    failure: () => failure?.errorMessage,
    attach(stream, seconds) {
      let dueAt = performance.now() + seconds * 1000;
      const restart = (): void => {
        dueAt = performance.now() + seconds * 1000;
        timer?.refresh();
      };
      // A timer that is late means that this process was paused, and has not yet read what came meanwhile.
      const onSilence = (): void =>
        stream.hasPendingLocalWork || performance.now() - dueAt > LATE_MS
          ? restart()
          : fail(`${SILENCE} for ${seconds} s`);
      // Keep-alives never become stream events, so they do not count.
      const timer = seconds > 0 ? setTimeout(onSilence, seconds * 1000).unref() : undefined;
      const push = stream.push.bind(stream);
      stream.push = (event) => {
        if (event.type === "done" || event.type === "error") clearTimeout(timer);
        else restart();
        const ours = event.type === "error" && failure && !runSignal?.aborted;
        push(ours ? { ...event, reason: "error", error: { ...event.error, ...failure } } : event);
      };
    },
  };
}
