// What an installed host says of itself.
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { PROFILES } from "../../shared/hosts/profiles.ts";
import type { HostName } from "../../shared/hosts/types.ts";
import { errorLine } from "../../shared/text/text.ts";
import { Refusal } from "../command.ts";
import { hostCommand, packagePath } from "../installed.ts";

const DEADLINE_MS = 60_000;

export async function ask(host: HostName, args: string[], env: NodeJS.ProcessEnv = {}): Promise<string> {
  const [program = host, ...start] = hostCommand(host) ?? [];
  const options = { env: { ...process.env, ...env }, timeout: DEADLINE_MS, maxBuffer: 64 << 20 };
  const running = promisify(execFile)(program, [...start, ...args], options);
  running.child.stdin?.end();
  const { stdout } = await running.catch(({ stderr, message }: { stderr?: string; message: string }) => {
    throw new Refusal(
      1,
      `\`${host} ${args.join(" ")}\` failed: ${errorLine(stderr || message)}. Run it yourself to see why.`,
    );
  });
  return stdout;
}

export async function usableModels(host: HostName): Promise<string[]> {
  const { args, parse } = PROFILES[host].modelList;
  return parse(await ask(host, args));
}

export interface ModelFacts {
  model: string;
  hasPrice: boolean;
  /** As against a key. */
  usesLogin: boolean;
}

/** Neither host's list of models has these. No request is sent. */
export async function factsOfModels(host: HostName): Promise<ModelFacts[]> {
  const extension = packagePath("cli/policy/describe-models.mjs");
  const output = await ask(host, ["--no-session", "--mode", "rpc", "-e", extension], { EVENKEEL_TASK: undefined });
  return [...output.matchAll(/evenkeel-model (.*)/g)].map(([, facts = ""]) => JSON.parse(facts));
}
