// One try at one model. omp's transport would retry a 429 or a 503 for half a minute; this ends it at the first refusal.
import { type Fetch, hasSpareAccount, nativeFetch, type StreamFn } from "../../../shared/hosts/omp/internals.ts";
import type { ModelRequest } from "../../../shared/hosts/omp/requests.ts";
import type { OmpContext } from "../../../shared/hosts/types.ts";
import type { Policy } from "../../../shared/policy/load.ts";
import { ERROR_CHARS, messageOf } from "../../../shared/text/text.ts";
import { KINDS } from "../errors/classify.ts";
import { assess } from "../errors/failure.ts";
import type { HeaderMap } from "../errors/stated-wait.ts";
import { createInterruption } from "../interrupt.ts";

/** omp mends these by itself, in ways that asking again does not. */
const OWN_CURES = [
  /^Thinking loop detected/, // It adds a reminder.
  /\bItem with id ['"][^'"]+['"] not found|previous[ _]?response|websocket_connection_limit/i, // It resets the provider's session.
  /\bmalformed.?function.?call\b/i, // It tells the model.
  /\btimed out reading request body\b/i, // It shrinks the request.
];

export function ompCanMend(error: string): boolean {
  return OWN_CURES.some((words) => words.test(error.slice(0, ERROR_CHARS)));
}

export interface Attempt {
  stream: Awaited<ReturnType<StreamFn>>;
  /** Of the last response. */
  headers(): HeaderMap | undefined;
}

function transportRetries(status: number): boolean {
  return status === 408 || status === 429 || status >= 500;
}

export async function attemptRequest(
  ctx: OmpContext,
  send: StreamFn,
  [model, context, options]: ModelRequest,
  settings: Policy["fallback"],
): Promise<Attempt> {
  const interruption = createInterruption(options?.signal);
  const transport = settings.fast_path && (options?.fetch ?? (await nativeFetch(model)));
  let headers: HeaderMap | undefined;

  function cut(text: string, status?: number): void {
    const { kind } = assess({ text, status }, settings, Date.now());
    // omp turns to the user's next account only if the request is left to fail by itself.
    const mayTurn = (kind === "quota" || kind === "billing" || status === 429) && hasSpareAccount(ctx, model.provider);
    if (!mayTurn && !ompCanMend(text) && (status || KINDS[kind].heals)) interruption.fail(text, status);
  }

  const watched =
    (fetch: Fetch): Fetch =>
    async (input, init) => {
      const response = await fetch(input, init).catch((error) => {
        if (!init?.signal?.aborted) cut(`Connection error: ${messageOf(error)}`);
        throw error;
      });
      if (!response.ok) headers = Object.fromEntries(response.headers);
      if (!transportRetries(response.status)) return response;
      const body = await response
        .clone()
        .text()
        .catch(() => "");
      cut(`${response.status} ${body.slice(0, ERROR_CHARS).trim() || "status code (no body)"}`, response.status);
      return response;
    };

  const stream = await send(model, context, {
    ...options,
    signal: interruption.signal,
    ...(transport && { fetch: watched(transport) }),
    onSseEvent(frame, source) {
      options?.onSseEvent?.(frame, source ?? model);
      if (settings.fast_path && (frame.event === "error" || frame.data.startsWith('{"error"')))
        cut(frame.data.slice(0, ERROR_CHARS));
    },
  });
  interruption.attach(stream, settings.timeout_seconds);
  return { stream, headers: () => headers };
}
