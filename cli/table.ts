// Tables that fit a terminal. What has no room in its row goes on lines of its own, below the row.
import stringWidth from "fast-string-width";
import type * as Wrapping from "fast-wrap-ansi";

const GAP = "  ";
const INDENT = "    ";
const USUAL_COLUMNS = 80;

export interface Layout {
  /** By default the terminal's. In a pipe there is no limit, so that each row is one line. */
  columns?: number;
  /** The column that goes below first. The last one goes below only in the rows where it has no room. */
  notes?: number;
}

/** Loading it takes a fifth of a short command's time, and most tables have nothing to wrap. */
const wrapAnsi: typeof Wrapping.wrapAnsi = (...args) => require("fast-wrap-ansi").wrapAnsi(...args);

function screenColumns(): number {
  return process.stdout.isTTY ? process.stdout.columns || USUAL_COLUMNS : Number.POSITIVE_INFINITY;
}

export function wrap(text: string, columns: number = screenColumns(), indent = ""): string[] {
  const room = Math.max(columns - indent.length, 1);
  const lines = stringWidth(text) <= room ? [text] : wrapAnsi(text, room, { hard: true }).split("\n");
  return lines.map((line) => indent + line);
}

function fitted(cell: string, width: number): string {
  const [start = ""] =
    stringWidth(cell) > width ? wrapAnsi(cell, width - 1, { hard: true, wordWrap: false }).split("\n") : [cell];
  const shown = start === cell ? cell : `${start}…`;
  return shown + " ".repeat(Math.max(0, width - stringWidth(shown)));
}

function widthsOf(rows: string[][]): number[] {
  return (rows[0] ?? []).map((_, column) =>
    rows.reduce((most, row) => Math.max(most, stringWidth(row[column] ?? "")), 0),
  );
}

function totalOf(widths: number[]): number {
  return widths.reduce((total, width) => total + width + GAP.length, -GAP.length);
}

/** Takes from the widest until they fit. */
function narrowed(widths: number[], columns: number): number[] {
  const widest = Math.max(...widths);
  if (totalOf(widths) <= columns || widest <= 2) return widths;
  return narrowed(widths.with(widths.indexOf(widest), widest - 1), columns);
}

/** Returns the function that gives a row's lines, in a table whose columns are this wide. */
export function rowLayout(widths: number[], { columns = screenColumns(), notes }: Layout): (row: string[]) => string[] {
  const moved = totalOf(widths) > columns ? notes : undefined;
  const isAligned = (_: unknown, column: number): boolean => column !== moved && column < widths.length - 1;
  const aligned = narrowed(widths.filter(isAligned), columns);
  return (row) => {
    const start = row.filter(isAligned).map((cell, column) => fitted(cell, aligned[column] ?? 0));
    const last = row.at(-1) ?? "";
    const whole = [...start, last].join(GAP).trimEnd();
    const fits = columns === Number.POSITIVE_INFINITY || stringWidth(whole) <= columns;
    const below = [moved === undefined ? "" : row[moved], fits ? "" : last];
    return [
      fits ? whole : start.join(GAP).trimEnd(),
      ...below.flatMap((text) => (text ? wrap(text, columns, INDENT) : [])),
    ];
  };
}

/** The lines of each row. The heading is one line, without the titles of what has gone below. */
export function tableLines(heading: string[] | undefined, rows: string[][], layout: Layout = {}): string[][] {
  const linesOf = rowLayout(widthsOf(heading ? [heading, ...rows] : rows), layout);
  return [...(heading ? [linesOf(heading).slice(0, 1)] : []), ...rows.map(linesOf)];
}

export function table(heading: string[] | undefined, rows: string[][], layout?: Layout): string {
  return tableLines(heading, rows, layout).flat().join("\n");
}
