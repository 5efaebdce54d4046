// Pi, from outside.
import { join } from "node:path";
import { THINKING_LEVELS } from "../../models.ts";
import { expandHome } from "../../state/paths.ts";
import type { Profile } from "../types.ts";

export const PI: Profile = {
  name: "pi",
  node: [22, 19],
  resumeFlag: "--session",
  headerLine: 0,
  fallbackJson: () => join(expandHome(process.env.PI_CODING_AGENT_DIR || "~/.pi/agent"), "fallback.json"),
  thinkingLevels: THINKING_LEVELS,
  readOnlyTools: ["read", "grep", "find", "ls"],
  isolation: () => ["--no-extensions", "--no-skills", "--no-context-files", "--no-prompt-templates", "--no-approve"],
  modelList: {
    args: ["--list-models"],
    parse(output) {
      const [header, ...rows] = output.trim().split("\n");
      return header?.startsWith("provider") ? rows.map((row) => row.split(/\s+/, 2).join("/")) : [];
    },
  },
};
