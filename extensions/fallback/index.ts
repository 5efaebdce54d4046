// Keeps a session on its own model or a named equal.

import { onHost } from "../../shared/hosts/connect.ts";
import { warnOnce } from "../../shared/hosts/notify.ts";
import type { Policy } from "../../shared/policy/load.ts";
import { classOf } from "../../shared/policy/routes.ts";
import { defineExtension } from "../../shared/session/extension.ts";
import { fromNow } from "../../shared/text/time.ts";
import { failPrintRunsThatFail } from "./exit.ts";
import { cooldownInForce } from "./health.ts";
import { routeOnOmp } from "./omp/route.ts";
import { routeOnPi } from "./pi/route.ts";
import { followQuota } from "./quota/follow.ts";

function explain(policy: Policy, route: string[] | undefined): string[] {
  if (!route?.[0]) return ["fallback: none; this model is in no class, so the host routes it in its own way"];
  const name = classOf(policy, route[0])?.name;
  const models = route.map((model) => {
    const cooldown = cooldownInForce(model, Date.now());
    return `  ${model}: ${cooldown ? `cooldown, reset ${fromNow(cooldown.until)} (${cooldown.reason})` : "ready"}`;
  });
  return [
    `fallback: ${name ? `class ${name}` : "in no class"}${policy.fallback.enabled ? "" : ", no hops"}`,
    ...models,
  ];
}

export default defineExtension("fallback", (setup) => {
  const { host, sessionModel, policy, sections } = setup;
  followQuota(setup);
  const failover = onHost(host, { omp: (omp) => routeOnOmp(omp, setup), pi: (pi) => routeOnPi(pi, setup) });
  failPrintRunsThatFail(host, failover.handlesFailures);
  host.onRun((ctx) => {
    const { primary } = sessionModel.current();
    if (!primary || !policy.current().file || failover.route()) return;
    warnOnce(ctx, `${primary} is in no class, so this session is not protected. Add it to a class in the policy.`);
  });
  sections.push(() => explain(policy.current(), failover.route()));
});
