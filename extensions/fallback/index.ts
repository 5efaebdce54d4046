// Keeps a session on its own model or a named equal.
import { defineExtension } from "../../shared/extension.ts";
import { onHost } from "../../shared/hosts/connect.ts";
import type { Policy } from "../../shared/policy/load.ts";
import { classOf, standInsFor } from "../../shared/policy/routes.ts";
import { timestamp } from "../../shared/text/text.ts";
import { cooldownOf, isCooling } from "./health.ts";
import { routeOnOmp } from "./omp/route.ts";
import { routeOnPi } from "./pi/route.ts";

function explain(policy: Policy, primary: string | undefined): string[] {
  if (!primary) return [];
  const name = classOf(policy, primary)?.name;
  const models = [primary, ...standInsFor(policy, primary)].map((model) => {
    const cooldown = isCooling(model, Date.now()) && cooldownOf(model);
    return `  ${model}: ${cooldown ? `cooling until ${timestamp(cooldown.until)} (${cooldown.reason})` : "ready"}`;
  });
  return [
    `fallback: ${name ? `class ${name}` : "in no class"}${policy.fallback.enabled ? "" : ", no hops"}`,
    ...models,
  ];
}

export default defineExtension("fallback", (setup) => {
  const { host, owner, policy, sections } = setup;
  if (!policy.file && policy.fallback.fallback_models.length === 0) return;
  onHost(host, { omp: (omp) => routeOnOmp(omp, setup), pi: (pi) => routeOnPi(pi, setup) });
  sections.push(() => explain(policy, owner.current().primary));
});
