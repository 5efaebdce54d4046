// evenkeel check

import { dirname, resolve } from "node:path";
import { PROFILES } from "../../shared/hosts/profiles.ts";
import type { HostName } from "../../shared/hosts/types.ts";
import { parseSelector } from "../../shared/models.ts";
import { SEAT_NAMES } from "../../shared/policy/defaults.ts";
import type { Policy } from "../../shared/policy/load.ts";
import { reportTo } from "../../shared/task/store.ts";
import { nearest } from "../../shared/text/suggest.ts";
import { printable, timestamp } from "../../shared/text/text.ts";
import { deliver } from "../alerts/deliver.ts";
import { FLAG, parse, Refusal, report, TEXT, TEXTS } from "../command.ts";
import { chooseHosts } from "../installed.ts";
import { lostOn } from "../lab/abilities.ts";
import { observeTasks } from "../status/observe.ts";
import { usableModels } from "./ask-host.ts";
import { adviceOn, type Installation, installationIn } from "./installation.ts";
import { settingFindings } from "./omp/findings.ts";
import { spendingFindings } from "./spending.ts";
import { requiredPolicy } from "./valid.ts";

function unusableModels(policy: Policy, host: HostName, usable: string[]): string[] {
  const seats = SEAT_NAMES.flatMap((name) => policy.panel[name] ?? []).filter((seat) => seat.host === host);
  const seated = seats.flatMap(({ model }) => (model ? [parseSelector(model).model] : []));
  const named = new Set([...Object.values(policy.classes).flat(), ...policy.fallback.fallback_models, ...seated]);
  return [...named]
    .filter((model) => !usable.includes(model))
    .map((model) => {
      const near = nearest(model, usable);
      return `${host} does not know ${model}, or has no credentials for it. Log in to its provider, or correct the name${near ? ` (did you mean ${near}?)` : ""}.`;
    });
}

async function testAlert({ alerts: { command }, file = "/" }: Policy): Promise<string[]> {
  if (command.length === 0) return ["the policy has no `alerts.command` to test. Add one."];
  const at = timestamp(Date.now());
  const error = await deliver([
    { version: 1, command, folder: dirname(file), task: "test", event: "test", at, facts: {} },
  ]);
  if (error) return [`the test alert failed: ${error}`];
  for (const { task, state } of observeTasks({}))
    if (state.alerts.error) reportTo(task, { type: "alert-error", error: undefined });
  return [];
}

export default async function check(args: string[]): Promise<number> {
  const { values } = parse(args, { config: TEXTS, host: TEXT, alert: FLAG, json: FLAG });
  const policy = await requiredPolicy();
  const hosts = chooseHosts(values.host);
  const overlays = (values.config ?? []).map((file) => resolve(file));
  const readsOverlays = hosts.some((host) => PROFILES[host].overlayFlag);
  if (overlays.length > 0 && !readsOverlays)
    throw new Refusal(2, "only omp can check an overlay; install it, or leave --config out");
  const installed = await Promise.all(hosts.map(async (host) => ({ host, ...(await installationIn(host)) })));
  const advice = (is: Installation["is"]): string[] =>
    installed.filter((one) => one.is === is).map((one) => printable(adviceOn(one.host, one)));
  const isGuarded = installed.some(({ host, is }) => PROFILES[host].overlayFlag && is !== "missing");
  const inSettings = readsOverlays ? await settingFindings(policy, overlays, isGuarded) : [];
  const inModels = await Promise.all(
    hosts.map(async (host) =>
      unusableModels(await requiredPolicy(PROFILES[host].fallbackJson?.()), host, await usableModels(host)),
    ),
  );
  const lost = await Promise.all(hosts.map(lostOn));
  const inSpending = await spendingFindings(policy, hosts);
  const inAlerts = values.alert ? await testAlert(policy) : [];
  const findings = [
    ...inAlerts,
    ...advice("outdated"),
    ...inModels.flat(),
    ...inSpending,
    ...inSettings,
    ...lost.flat(),
  ].map(printable);
  const notes = [...(values.alert && inAlerts.length === 0 ? ["Sent a test alert."] : []), ...advice("missing")];
  const clean = `Nothing wrong with ${policy.file} on ${hosts.join(" and ")}. To rehearse an outage, run \`evenkeel drill\`.`;
  report(values.json, { policy: policy.file, hosts, findings, notes }, () =>
    [...(findings.length > 0 ? findings : [clean]), ...notes].join("\n"),
  );
  return findings.length > 0 ? 1 : 0;
}
