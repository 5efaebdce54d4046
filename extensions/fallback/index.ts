// Keeps a session on its own model or a named equal.
import { defineExtension } from "../../shared/extension.ts";
import { liveModel } from "../../shared/hosts/session.ts";
import type { PiContext } from "../../shared/hosts/types.ts";
import type { Policy } from "../../shared/policy/load.ts";
import { classOf, standInsFor } from "../../shared/policy/routes.ts";
import { timestamp } from "../../shared/text.ts";
import { cooldownOf, isCooling } from "./health.ts";
import { guardOnOmp } from "./omp.ts";
import { failOverOnPi } from "./pi.ts";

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

export default defineExtension("fallback", ({ host, policy, addSection }) => {
  if (!policy.file && policy.fallback.fallback_models.length === 0) return;
  const primaryOf = host.name === "omp" ? guardOnOmp(host.api, policy) : failOverOnPi(host.api, policy);
  addSection((ctx) => explain(policy, primaryOf(ctx as PiContext) ?? liveModel(ctx)));
});
