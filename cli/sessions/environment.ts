// The variables of a task that is queued. Its launcher has them, and they are stored in case that is killed.
import { type Launch, writeLaunch } from "../../shared/task/launch.ts";
import { holdsSecret, isCredentialName, secretsIn } from "../../shared/text/secrets.ts";

export function storeEnvironment(task: string, launch: Launch): void {
  const known = secretsIn(process.env);
  const isCredential = ([name, value]: [string, string]): boolean =>
    isCredentialName(name) || holdsSecret(`${name}=${value}`, known);
  const all = Object.entries(process.env as Record<string, string>);
  const { kept = [], withheld = [] } = Object.groupBy(all, (one) => (isCredential(one) ? "withheld" : "kept"));
  launch.queuedWith = { env: Object.fromEntries(kept), withheld: withheld.map(([name]) => name) };
  writeLaunch(task, launch);
}

/** Of this process's own variables, only the credentials that the task had too are left. */
export function restoreEnvironment({ env, withheld }: NonNullable<Launch["queuedWith"]>): void {
  for (const name of Object.keys(process.env)) if (!withheld.includes(name)) delete process.env[name];
  Object.assign(process.env, env);
}
