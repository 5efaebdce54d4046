// omp, from outside.
import { THINKING_LEVELS } from "../../models.ts";
import { optionWords } from "../launch-line.ts";
import type { Profile } from "../types.ts";
import { capMet } from "./caps.ts";

/** The options that omp rejects beside `-e`, each with its way out. */
const CONFLICTS: Record<string, string> = {
  "--no-tools": "Name the few tools that the task may use instead, as in `--tools read`.",
  "--trusted-extension": "Load that extension with `-e` instead.",
};

export const OMP: Profile = {
  name: "omp",
  runtime: "bun",
  resumeFlag: "--resume",
  unlistedTakesValue: false,
  startOnlyFlags: ["--restore", "--goal", "--from-claude", "--from-codex", "--from-agy"],
  capMet,
  variables: ["PI_CODING_AGENT_DIR", "PI_CONFIG_FILES", "OMP_PROFILE"],
  headerLine: 1, // After a title.
  overlayFlag: "--config",
  conflict(args) {
    const flag = optionWords(args).find((word) => Object.hasOwn(CONFLICTS, word));
    return flag && `omp cannot load evenkeel beside ${flag}. ${CONFLICTS[flag]}`;
  },
  thinkingLevels: [...THINKING_LEVELS, "auto"],
  readOnlyTools: ["read", "grep", "glob"],
  isolation: (overlays) => [
    "--no-extensions",
    "--no-skills",
    "--no-rules",
    "--no-lsp",
    "--no-title",
    "--no-context-files",
    "--config",
    `${overlays}/panel-member.yml`,
  ],
  packages: {
    install: ["plugin", "install"],
    list: ["plugin", "list", "--json"],
    folders: (output) =>
      JSON.parse(output).npm.flatMap(({ enabled, path }: { enabled: boolean; path: string }) => (enabled ? path : [])),
  },
  modelList: {
    args: ["models", "--json"],
    parse: (output) => JSON.parse(output).models.map(({ selector }: { selector: string }) => selector),
  },
};
