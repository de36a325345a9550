import type { JsonSchema } from "../../core/schema.ts";
import { looseName } from "../../core/template.ts";
import { type FieldSchema, takesText, valueOfText } from "../../core/tool-task.ts";
import type { Row } from "../../files/table.ts";

interface InputSchema {
  properties?: Record<string, FieldSchema>;
  required?: string[];
  additionalProperties?: unknown;
}

/** Whether the argument that this header names must be a number. */
export function takesNumber(header: string, input: JsonSchema = {}): boolean {
  const isNumber = ({ type, anyOf, oneOf = anyOf }: FieldSchema): boolean =>
    oneOf?.some(isNumber) ?? [type].flat().some((name) => name === "number" || name === "integer");
  return Object.entries((input as InputSchema).properties ?? {}).some(
    ([name, schema]) => looseName(name) === looseName(header) && !takesText(schema) && isNumber(schema),
  );
}

/** A spreadsheet's row as a tool's arguments: the header `First name` gives `first_name`, and cells get their types. */
export function argumentsOfRow(row: Row, shared: Row, input: JsonSchema = {}): Row {
  const { properties = {}, required = [], additionalProperties } = input as InputSchema;
  const schemas = new Map(Object.entries(properties));
  const headers = Object.keys(row);
  // As for errand.run, whose program is in `args` and reads the row.
  const takesWholeRow = schemas.get("input")?.type === "object" && required.every((name) => name in shared);
  if (takesWholeRow && !headers.some((header) => looseName(header) === "input"))
    return { ...shared, input: { ...(shared.input as Row), ...row } };
  const nameOf = (header: string): string => {
    const isLike = (other: string): boolean => looseName(other) === looseName(header);
    const [name, another] = [...schemas.keys()].filter(isLike);
    return name && !another && headers.filter(isLike).length === 1 ? name : header;
  };
  const names = headers.map(nameOf);
  // While any argument has no column, an unknown column may be that one, misspelt.
  const skipsUnknown =
    additionalProperties === false && schemas.keys().every((name) => names.includes(name) || name in shared);
  const args = new Map(Object.entries(shared));
  for (const [index, cell] of Object.values(row).entries()) {
    const name = names[index] as string;
    const schema = schemas.get(name);
    if (!schema && skipsUnknown) continue;
    const keepsEmpty = !args.has(name) && (!schema || (required.includes(name) && takesText(schema)));
    if (cell !== "" || keepsEmpty) args.set(name, typeof cell === "string" ? valueOfText(cell, schema) : cell);
  }
  return Object.fromEntries(args);
}
