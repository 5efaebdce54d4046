// Following and changing a Pi session's model.
import { isThinkingLevel } from "../../models.ts";
import { onModelEntry } from "../../session/branch.ts";
import { readStandIn, writeStandIn } from "../../state/stand-in.ts";
import { optionValue } from "../launch-line.ts";
import type { ModelControl, PiApi, PiContext } from "../types.ts";

export function piModels(pi: PiApi): ModelControl {
  let away = false;
  return {
    onOpen: (handler) =>
      pi.on("session_start", ({ reason }, ctx) => {
        const saved = readStandIn(ctx);
        // `--model` beats the session's own model, at launch only.
        away = saved !== undefined && !(reason === "startup" && optionValue("--model"));
        if (saved && !away) writeStandIn(pi);
        handler(ctx, away ? saved : undefined);
      }),
    onSwitch: (handler) =>
      pi.on("session_start", (_, ctx) => {
        const stop = onModelEntry(ctx, () => {
          if (away) writeStandIn(pi);
          away = false;
          handler(ctx, "user");
        });
        pi.on("session_shutdown", () => void stop());
      }),
    thinking: () => pi.getThinkingLevel(),
    async switchTo(model, home) {
      if (!(await pi.setModel(model as NonNullable<PiContext["model"]>))) return false;
      // setModel resets the level to the settings' default.
      if (isThinkingLevel(home.thinking)) pi.setThinkingLevel(home.thinking);
      away = home.standIn !== home.primary;
      if (away) writeStandIn(pi, home);
      return true;
    },
  };
}
