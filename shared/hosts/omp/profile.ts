// omp, from outside.
import { THINKING_LEVELS } from "../../models.ts";
import type { Profile } from "../types.ts";

export const OMP: Profile = {
  name: "omp",
  resumeFlag: "--resume",
  headerLine: 1, // After a title.
  overlayFlag: "--config",
  thinkingLevels: [...THINKING_LEVELS, "auto"],
  readOnlyTools: ["read", "grep", "glob"],
  isolation: (overlays) => [
    "--no-extensions",
    "--no-skills",
    "--no-rules",
    "--no-lsp",
    "--no-title",
    "--config",
    `${overlays}/panel-member.yml`,
  ],
  modelList: {
    args: ["models", "--json"],
    parse: (output) => JSON.parse(output).models.map(({ selector }: { selector: string }) => selector),
  },
};
