// The variables of a task that is queued. Its launcher has them, and they are stored in case that is killed.
import { type Launch, writeLaunch } from "../../shared/task/launch.ts";
import { holdsSecret, isCredentialName, secretsIn } from "../../shared/text/secrets.ts";

export function storeEnvironment(task: string, launch: Launch): void {
  const known = secretsIn(process.env);
  const fateOf = ([name, value]: [string, string]): "kept" | "withheld" | "lost" => {
    if (isCredentialName(name)) return "withheld";
    return holdsSecret(value, known) ? "lost" : "kept";
  };
  const all = Object.entries(process.env as Record<string, string>);
  const { kept = [], withheld = [], lost = [] } = Object.groupBy(all, fateOf);
  const namesOf = (variables: [string, string][]): string[] => variables.map(([name]) => name);
  writeLaunch(task, {
    ...launch,
    queuedWith: { env: Object.fromEntries(kept), withheld: namesOf(withheld), lost: namesOf(lost) },
  });
}

/** Of this process's own variables, only those that could not be stored are left. */
export function restoreEnvironment({ env, withheld, lost }: NonNullable<Launch["queuedWith"]>): void {
  for (const name of Object.keys(process.env)) if (![...withheld, ...lost].includes(name)) delete process.env[name];
  Object.assign(process.env, env);
}
