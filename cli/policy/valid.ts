// The policy as commands read it: a problem ends the command, where a host would carry on.
import { findPolicy, loadPolicy, type Policy } from "../../shared/policy/load.ts";
import { policyPath } from "../../shared/state/paths.ts";
import { readYaml, type YamlFile } from "../../shared/text/yaml-file.ts";
import { Refusal } from "../command.ts";

function withoutProblems(policy: Policy): Policy {
  if (policy.problems.length > 0) throw new Refusal(2, policy.problems.join("\n"));
  return policy;
}

export async function validPolicy(file: string | undefined, fallbackJson?: string): Promise<Policy> {
  return withoutProblems(await loadPolicy(file, { fallbackJson }));
}

/** A copy is kept, so that the task's alerts outlive a bad edit. */
export async function launchPolicy(file: string | undefined): Promise<Policy> {
  return withoutProblems(await loadPolicy(file, { keep: true }));
}

export function requiredPolicy(fallbackJson?: string): Promise<Policy> {
  const file = findPolicy();
  if (!file) throw new Refusal(2, `there is no policy at ${policyPath()}; write one with \`evenkeel init\``);
  return validPolicy(file, fallbackJson);
}

/** omp answers an overlay that it cannot read with a stack dump, so it is read here first. */
export function readableOverlay(file: string): YamlFile {
  const overlay = readYaml(file);
  if (typeof overlay === "string") throw new Refusal(2, overlay);
  return overlay;
}
