import { listCooldowns, removeCooldown } from "../../shared/state/cooldown.ts";
import { oneLine, timestamp } from "../../shared/text/text.ts";
import { fromNow } from "../../shared/text/time.ts";
import { FLAG, parse, report } from "../command.ts";
import { table } from "../table.ts";

export default function cooldowns(args: string[]): number {
  const { values, positionals } = parse(args, { clear: FLAG, json: FLAG }, 1);
  const chosen = listCooldowns(positionals[0]);
  if (values.clear) {
    const cleared = [...new Set(chosen.map(({ model }) => model))];
    chosen.forEach(removeCooldown);
    report(
      values.json,
      { cleared },
      () => `Cleared: ${cleared.map((model) => oneLine(model)).join(", ") || "nothing"}`,
    );
    return 0;
  }
  const active = chosen
    .filter(({ until }) => until > Date.now())
    .sort((a, b) => a.until - b.until)
    .map(({ model, account, kind, until, stated, reason }) => ({
      model,
      account,
      kind,
      until: timestamp(until),
      stated,
      reason,
    }));
  const rows = active.map(({ model, account, until, stated, reason }) => [
    oneLine(model),
    account ?? "all",
    fromNow(Date.parse(until)),
    stated ? "stated" : "guessed",
    oneLine(reason),
  ]);
  report(values.json, active, () =>
    rows.length > 0 ? table(["MODEL", "ACCOUNT", "RESET", "KNOWN", "REASON"], rows) : "No model is cooling down.",
  );
  return 0;
}
