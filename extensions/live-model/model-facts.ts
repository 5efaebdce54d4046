import { splitName } from "../../shared/models.ts";
import { aliasAdvice } from "../../shared/session/served.ts";
import type { SessionFacts } from "../../shared/task/state.ts";
import { errorLine, timestamp } from "../../shared/text/text.ts";
import { driftOf, type View } from "./view.ts";

export function modelFacts(view: View): Partial<SessionFacts> {
  const { live, asked: recorded } = view.model ?? {};
  const served = view.served?.asked === live ? view.served : undefined;
  if (served?.identity === "other") {
    const model = `${splitName(served.asked).provider}/${errorLine(served.id)}`;
    return {
      model,
      recorded,
      drift: "other",
      reason: `${live} was asked, and its provider answered with another model`,
    };
  }
  const drift = driftOf(view.model);
  const outage = drift === "fallback" ? view.outage : undefined;
  return {
    model: live,
    recorded,
    drift,
    kind: outage && (outage.kind ?? view.failureKind),
    reason: outage?.reason,
    until: outage?.until ? timestamp(outage.until) : undefined,
    notice: served?.identity === "unplaced" ? aliasAdvice(served) : undefined,
  };
}
