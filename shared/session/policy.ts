// The policy of a running session, which follows edits to its file.
import { statSync } from "node:fs";
import type { Context, Handler } from "../hosts/types.ts";
import { findPolicy, type LoadOptions, loadPolicy, type Policy } from "../policy/load.ts";
import { processState } from "../process-state.ts";
import { policyPath } from "../state/paths.ts";
import { attempt } from "../state/read.ts";

export interface FollowedPolicy {
  current(): Policy;
  /** Costs one look at each file, unless one has changed. */
  refresh(ctx: Context): Promise<void>;
  onChange(handler: Handler): void;
}

function stampOf(files: (string | undefined)[]): string {
  const stats = files.map((file) => (file ? attempt(() => statSync(file, { throwIfNoEntry: false })) : undefined));
  return stats.map((one) => `${one?.ino} ${one?.size} ${one?.ctimeMs}`).join();
}

export async function followPolicy(
  options: LoadOptions,
  restrict: (policy: Policy) => Policy,
): Promise<FollowedPolicy> {
  const files = (): (string | undefined)[] => [policyPath(), options.fallbackJson];
  const handlers: Handler[] = [];
  // Pi builds its extensions again for each session, and a bad edit may have come before that.
  const known = processState<{ sound?: Policy }>("policy", () => ({}));

  async function read(): Promise<Policy> {
    // A file that has gone is a bad edit too.
    const written = await loadPolicy(known.sound?.file ? policyPath() : findPolicy(), options);
    if (written.problems.length === 0) known.sound = written;
    else if (known.sound?.file) {
      const problems = written.problems.map((problem) => `${problem} (the policy from before this edit still holds)`);
      return restrict({ ...known.sound, problems });
    }
    return restrict(written);
  }

  let stamp = stampOf(files());
  let policy = await read();
  return {
    current: () => policy,
    onChange: (handler) => handlers.push(handler),
    async refresh(ctx) {
      const seen = stampOf(files());
      if (seen === stamp) return;
      policy = await read();
      stamp = seen;
      for (const handler of handlers) await handler(ctx);
    },
  };
}
