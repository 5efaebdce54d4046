// evenkeel check
import { resolve } from "node:path";
import { fallbackJsonPath } from "../../shared/hosts/pi.ts";
import type { Policy } from "../../shared/policy/load.ts";
import { printable } from "../../shared/text.ts";
import { FLAG, parse, Refusal, report, TEXT, TEXTS } from "../command.ts";
import { chooseHosts } from "../installed.ts";
import { ompSettings, usableModels } from "./ask-host.ts";
import { chainFindings, overlayFaults, unusableModels } from "./findings.ts";
import { readableOverlay, requiredPolicy } from "./valid.ts";

async function checkOmpSettings(policy: Policy, files: string[]): Promise<string[]> {
  const overlays = files.map(readableOverlay);
  const settings = await ompSettings(files);
  return [
    ...overlays.flatMap(({ data, describe }) => overlayFaults(data, settings).map(describe)),
    ...chainFindings(policy, settings),
  ];
}

export default async function check(args: string[]): Promise<number> {
  const { values } = parse(args, { config: TEXTS, host: TEXT, json: FLAG });
  const policy = await requiredPolicy();
  const hosts = chooseHosts(values.host);
  const overlays = (values.config ?? []).map((file) => resolve(file));
  if (overlays.length > 0 && !hosts.includes("omp"))
    throw new Refusal(2, "only omp can check an overlay; install it, or leave --config out");
  const policies = { omp: policy, pi: hosts.includes("pi") ? await requiredPolicy(fallbackJsonPath()) : policy };

  const settingFindings = hosts.includes("omp") ? await checkOmpSettings(policy, overlays) : [];
  const modelFindings = await Promise.all(
    hosts.map(async (host) => unusableModels(policies[host], host, await usableModels(host))),
  );
  const findings = [...modelFindings.flat(), ...settingFindings].map(printable);
  report(values.json, { policy: policy.file, hosts, findings }, () =>
    findings.length > 0
      ? findings.join("\n")
      : `Nothing wrong with ${policy.file} on ${hosts.join(" and ")}. \`evenkeel drill\` is the proof.`,
  );
  return findings.length > 0 ? 1 : 0;
}
