// Ends one model request with an error of our own wording, without aborting the run that it belongs to.

interface StreamEvent {
  type: string;
  error?: object;
}

export interface Interruption {
  /** To pass to the request in place of the run's own signal. */
  signal: AbortSignal;
  fail(error: { errorMessage: string; errorStatus?: number }): void;
  /** Watches the request's stream, and turns the abort that `fail` causes into its error. */
  attach<Event extends StreamEvent>(stream: { push(event: Event): void }, observe: (event: Event) => void): void;
}

export function createInterruption(runSignal: AbortSignal | undefined): Interruption {
  const controller = new AbortController();
  let failure: object | undefined;
  return {
    signal: runSignal ? AbortSignal.any([runSignal, controller.signal]) : controller.signal,
    fail(error) {
      failure = { ...error, stopReason: "error", errorId: undefined };
      controller.abort();
    },
    attach(stream, observe) {
      const push = stream.push.bind(stream);
      stream.push = (event) => {
        const ours = event.type === "error" && failure && !runSignal?.aborted;
        const shown = ours ? { ...event, reason: "error", error: { ...event.error, ...failure } } : event;
        observe(shown);
        push(shown);
      };
    },
  };
}
