import { data } from "../../../cli/lab/wire.ts";

export const event = (type: string, frame: object = {}) => `event: ${type}\n${data({ type, ...frame })}`;
export const errorEvent = (body: string) => `event: error\ndata: ${body}\n\n`;
