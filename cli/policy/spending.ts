// What `check` finds in the policy's `spending` section.
import { isListedAsPaid } from "../../shared/choice/money.ts";
import type { HostName } from "../../shared/hosts/types.ts";
import { isAmong, keyOf, providerOf } from "../../shared/models.ts";
import type { Policy } from "../../shared/policy/load.ts";
import { nearest } from "../../shared/text/suggest.ts";
import { factsOfModels } from "./ask-host.ts";

/** A misspelt name would leave a provider unbounded. */
function unknownNames({ spending }: Policy, known: string[]): string[] {
  const providers = [...new Set(known.map(providerOf))];
  const finding = (key: string, name: string, names: string[]): string[] => {
    if (names.includes(name)) return [];
    const near = nearest(name, names);
    return [
      `spending.${key} names ${name}, which is in no class and which no host can use${near ? ` (did you mean ${near}?)` : ""}.`,
    ];
  };
  return [
    ...spending.paid.flatMap((name) => finding("paid", name, [...providers, ...known.map(keyOf)])),
    ...Object.keys(spending.reserve).flatMap((name) => finding("reserve", name, providers)),
  ];
}

export async function spendingFindings(policy: Policy, hosts: HostName[]): Promise<string[]> {
  const { spending, classes, fallback } = policy;
  if (spending.paid.length + Object.keys(spending.reserve).length === 0) return [];
  const equals = [...Object.values(classes).flat(), ...fallback.fallback_models];
  const facts = await Promise.all(hosts.map(factsOfModels));
  const unpriced = hosts.flatMap((host, index) =>
    (facts[index] ?? [])
      .filter(({ model, hasPrice }) => !hasPrice && isAmong(equals, model) && isListedAsPaid(model, spending))
      .map(
        ({ model }) =>
          `${host} has no price for ${model}, so spending.max_usd_per_day cannot count it, and tasks do not fail over to it. Give it a \`cost\` in the host's list of models.`,
      ),
  );
  const known = [...equals, ...facts.flat().map(({ model }) => model)];
  return [...unknownNames(policy, known), ...(spending.max_usd_per_day === undefined ? [] : unpriced)];
}
