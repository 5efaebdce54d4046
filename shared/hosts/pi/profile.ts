// Pi, from outside.
import { THINKING_LEVELS } from "../../models.ts";
import { printable } from "../../text/text.ts";
import type { Profile } from "../types.ts";
import { piPath, subagentAdvice } from "./settings.ts";

export const PI: Profile = {
  name: "pi",
  runtime: "node",
  resumeFlag: "--session",
  unlistedTakesValue: true,
  startOnlyFlags: [],
  variables: ["PI_CODING_AGENT_DIR"],
  headerLine: 0,
  fallbackJson: () => piPath("fallback.json"),
  advice: subagentAdvice,
  thinkingLevels: THINKING_LEVELS,
  readOnlyTools: ["read", "grep", "find", "ls"],
  isolation: () => ["--no-extensions", "--no-skills", "--no-context-files", "--no-prompt-templates", "--no-approve"],
  packages: {
    install: ["install"],
    list: ["list"],
    folders: (output) => printable(output).match(/(?<=^ +)\/.*/gm) ?? [],
  },
  modelList: {
    args: ["--list-models"],
    parse(output) {
      const [header, ...rows] = output.trim().split("\n");
      return header?.startsWith("provider") ? rows.map((row) => row.split(/\s+/, 2).join("/")) : [];
    },
  },
};
