// The night's providers: two plans with windows, a metered key, and their troubles.
import { planHeaders } from "../../support/plans.ts";
import { A, OVERLOADED, type Rig, refusal, retryAfter, W } from "../../support/rig.ts";
import { agentReply } from "./agent.ts";
import { METERED, type Night, PLANS, REPLY_SECONDS } from "./plan.ts";

const BROKEN_STREAMS = 0.02;
const OVERFLOW = refusal(400, "This model's maximum context length is 200000 tokens.");

/** One request, as its provider saw it. */
export interface Served {
  at: number;
  model: string;
  task?: string;
  result: "answered" | "refused" | "broken";
}

/** `now` gives the seconds since the night began. The list grows as requests come. */
export function serveNight(rig: Rig, night: Night, now: () => number): Served[] {
  const served: Served[] = [];
  const overflowed = new Set<string>();

  function windowOf(model: string) {
    const { seconds, requests, firstResets } = night.windows;
    const firstReset = firstResets[PLANS.indexOf(model)];
    const passed = Math.max(0, Math.ceil((now() - firstReset) / seconds));
    const resetAt = firstReset + passed * seconds;
    const from = passed === 0 ? 0 : resetAt - seconds;
    const answers = served.filter((one) => one.model === model && one.result === "answered" && one.at > from);
    return { used: answers.length / requests, secondsLeft: resetAt - now() };
  }

  function refusalBy(model: string) {
    const trouble = night.troubles.find(
      ({ models, from, to }) => models.includes(model) && from <= now() && now() < to,
    );
    if (trouble) return trouble.kind === "limit" ? retryAfter(Math.ceil(trouble.to - now())) : OVERLOADED;
    const window = PLANS.includes(model) && windowOf(model);
    return window && window.used >= 1 ? retryAfter(Math.ceil(window.secondsLeft)) : undefined;
  }

  function quotaHeaders(model: string) {
    if (!PLANS.includes(model)) return {};
    const { used, secondsLeft } = windowOf(model);
    return planHeaders({ week: 0.5, hours: used, hoursResetMs: secondsLeft * 1000 });
  }

  for (const model of [...PLANS, METERED, W]) {
    rig.script(model, ({ raw, body }, count) => {
      const task = night.tasks.find(({ name }) => raw.includes(name));
      const note = (result: Served["result"]) => served.push({ at: now(), model, task: task?.name, result });

      const refused = refusalBy(model);
      if (refused) {
        note("refused");
        return refused;
      }
      if (model === A && night.luck[count % night.luck.length] < BROKEN_STREAMS) {
        note("broken");
        return { text: "half", end: count % 2 ? "drop" : "cut" };
      }
      if (task?.habit === "overflows" && !overflowed.has(task.name) && raw.includes("did-4")) {
        overflowed.add(task.name);
        note("broken");
        return OVERFLOW;
      }
      note("answered");
      const reply = task ? agentReply(task, body) : { text: "OK" };
      return { ...reply, delayMs: REPLY_SECONDS * 1000, headers: quotaHeaders(model) };
    });
  }
  return served;
}
