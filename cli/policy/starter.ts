// The commented starter policy, with a user's own choices in it.

import { pathToFileURL } from "node:url";
import { stringify } from "yaml";
import starter from "../../examples/policy.yml";
import type { PolicyFile } from "../../shared/policy/schema.ts";
import { validate } from "../../shared/policy/validate.ts";
import { UsageError } from "../command.ts";
import { packagePath } from "../installed.ts";

export interface Choices {
  /** Undefined keeps the starter's own. */
  classes?: Record<string, string[]>;
  alert?: string[];
  spending?: PolicyFile["spending"];
}

const CLASSES = /^classes:\n( .*\n)+/m;
const SPENDING = /^# spending:\n#.*\n(#.*\n)/m;
const ALERTS = /^# alerts:\n#.*\n/m;

export async function starterWith({ classes, alert, spending }: Choices): Promise<string> {
  const [fault] = (await validate({ classes: { ...classes } })).faults;
  if (fault) throw new UsageError(`class ${fault.path[1]}: ${fault.message}`);
  const forEditors = `# yaml-language-server: $schema=${pathToFileURL(packagePath("dist/policy.schema.json"))}\n`;
  const body = starter
    .replace(CLASSES, (own) => (classes ? stringify({ classes }) : own))
    .replace(SPENDING, (own, capComment) => {
      if (!spending) return own;
      return stringify({ spending }) + (spending.max_usd_per_day === undefined ? capComment : "");
    })
    .replace(ALERTS, (own) => (alert ? stringify({ alerts: { command: alert } }) : own));
  return forEditors + body;
}
