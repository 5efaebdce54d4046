// What omp hears of quota: a response's headers and frames, and its own usage reports.
import type { UsageLimit, UsageReport } from "@oh-my-pi/pi-ai";
import { type News, nameOfLength } from "../../choice/windows.ts";
import { nameOf } from "../../models.ts";
import type { Window } from "../../state/quota.ts";
import { attempt } from "../../state/read.ts";
import { RATE_LIMITS_FRAME } from "../branch.ts";
import type { OmpApi, OmpContext, QuotaSource } from "../types.ts";
import { type Internals, isOutbound } from "./internals.ts";

/** omp gives a tier, such as a family of models, by a name that only it can match. */
function windowOf({ scope, window, amount }: UsageLimit, { provider, fetchedAt }: UsageReport): Window[] {
  const used = amount.usedFraction ?? (amount.used ?? Number.NaN) / (amount.limit ?? 0);
  if (!(used >= 0 && Number.isFinite(used)) || !window?.durationMs || (scope.tier && !scope.modelId && !scope.shared))
    return [];
  const model = scope.modelId && !scope.shared ? `${provider}/${scope.modelId}` : undefined;
  const { durationMs: lengthMs, resetsAt: resetAt } = window;
  return [{ name: nameOfLength(lengthMs), model, lengthMs, used: Math.min(used, 1), resetAt, at: fetchedAt }];
}

/** With several accounts at one provider, it cannot be told which is the session's. */
async function reported({ modelRegistry }: OmpContext, provider: string): Promise<News | undefined> {
  const all = await modelRegistry.authStorage.usage?.reports({ provider, background: true });
  const [report, another] = all?.filter((one) => one.provider === provider) ?? [];
  return report && !another ? { windows: report.limits.flatMap((limit) => windowOf(limit, report)) } : undefined;
}

export function ompQuota(omp: OmpApi, internals: Internals): QuotaSource {
  return {
    onResponse: (handler) =>
      omp.on("session_start", (_, ctx) =>
        internals.wrapRequests((send) => (asked, context, options) => {
          const model = nameOf(asked);
          return send(asked, context, {
            ...options,
            onResponse(response, ...rest) {
              attempt(() => handler(ctx, { model, isSuccess: response.status === 200, headers: response.headers }));
              return options?.onResponse?.(response, ...rest);
            },
            onSseEvent(frame, source) {
              options?.onSseEvent?.(frame, source);
              if (isOutbound(frame) || !frame.data.includes(RATE_LIMITS_FRAME)) return;
              attempt(() => handler(ctx, { model, isSuccess: true, frame: JSON.parse(frame.data) }));
            },
          });
        }),
      ),
    reported: (ctx, provider) => reported(ctx as OmpContext, provider),
  };
}
