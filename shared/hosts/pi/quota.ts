// What Pi hears of quota. Its own events do not say which model was asked, and a summary may go to another.
import { nameOf } from "../../models.ts";
import { attempt, isObject } from "../../state/read.ts";
import { RATE_LIMITS_FRAME } from "../branch.ts";
import type { OnUnload } from "../patches.ts";
import type { PiApi, QuotaSource } from "../types.ts";
import { wrapPiRequests } from "./internals.ts";

export function piQuota(pi: PiApi, onUnload: OnUnload): QuotaSource {
  return {
    onResponse: (handler) =>
      pi.on("session_start", (_, ctx) =>
        wrapPiRequests({ onUnload }, ctx, (send) => (asked, context, options) => {
          const model = nameOf(asked);
          return send(asked, context, {
            ...options,
            onResponse(response, source) {
              attempt(() => handler(ctx, { model, isSuccess: response.status === 200, headers: response.headers }));
              return options?.onResponse?.(response, source);
            },
            onProviderStreamEvent(frame, source) {
              if (isObject(frame) && frame.type === RATE_LIMITS_FRAME)
                attempt(() => handler(ctx, { model, isSuccess: true, frame }));
              return options?.onProviderStreamEvent?.(frame, source);
            },
          });
        }),
      ),
    reported: async () => undefined,
  };
}
