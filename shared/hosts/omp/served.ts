// The model that a provider names in its reply. omp shows a stream's frames only to whoever sends the request.
import { nameOf } from "../../models.ts";
import { attempt } from "../../state/read.ts";
import { modelIn } from "../branch.ts";
import type { Served } from "../types.ts";
import { isOutbound, type StreamFn } from "./internals.ts";

/** A stream names its model in one of its first frames, or never. */
const FRAMES_SEARCHED = 8;

export function reportingServed(send: StreamFn, report: (served: Served) => void): StreamFn {
  return (model, context, options) => {
    const request: Omit<Served, "id"> = { asked: nameOf(model), sent: model.requestModelId ?? model.id };
    let framesLeft = FRAMES_SEARCHED;
    return send(model, context, {
      ...options,
      onPayload(payload, ...rest) {
        request.sent = modelIn(payload) ?? request.sent;
        return options?.onPayload?.(payload, ...rest);
      },
      onResponse(response, ...rest) {
        request.headers = response.headers;
        return options?.onResponse?.(response, ...rest);
      },
      onSseEvent(frame, source) {
        options?.onSseEvent?.(frame, source);
        // A gateway may give its alias at the start of a Responses stream, and the real name at the end.
        const mayName = !isOutbound(frame) && (framesLeft-- > 0 || frame.data.includes('"response.completed"'));
        const id = mayName && modelIn(attempt(() => JSON.parse(frame.data)));
        if (!id) return;
        framesLeft = 0;
        attempt(() => report({ ...request, id }));
      },
    });
  };
}
