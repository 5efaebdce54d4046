import { data, OUTPUT_TOKENS, type Wire } from "../../../cli/lab/wire.ts";

function framesIn(envelope: (chunk: object) => object): Wire["frames"] {
  return ({ model, tool, inputTokens, stopReason }) => {
    const usageMetadata = {
      promptTokenCount: inputTokens,
      candidatesTokenCount: OUTPUT_TOKENS,
      totalTokenCount: inputTokens + OUTPUT_TOKENS,
    };
    const chunk = (parts: object[], finishReason?: string) =>
      data(
        envelope({
          candidates: [{ content: { role: "model", parts }, finishReason }],
          modelVersion: model,
          usageMetadata,
        }),
      );
    return {
      open: () => "",
      text: (text) => chunk([{ text }]),
      halfCall: () => "",
      close: () => chunk(tool ? [{ functionCall: tool }] : [], stopReason?.replace("length", "MAX_TOKENS") ?? "STOP"),
      error: (body) => `data: ${body}\n\n`,
    };
  };
}

export const GOOGLE: Wire = {
  path: /\/models\/.*:streamGenerateContent/,
  modelIn: (url) => /\/models\/(.*):/.exec(url)[1],
  frames: framesIn((chunk) => chunk),
};

/** gemini-cli and Antigravity. */
export const CLOUD_CODE: Wire = {
  path: /\/v1internal:streamGenerateContent/,
  frames: framesIn((response) => ({ response })),
};
