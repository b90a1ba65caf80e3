// Writes docs/reference.md from the JSON Schema that a build serves: node tests/manual/reference.mjs FARGLOBE

import { spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import { createInterface } from "node:readline";

const INTRODUCTION = `# Scene reference

Every member of a [scene](scene.md), with the values that it takes. Those in **bold** are always required. A *place* is
longitude, latitude and perhaps height, on WGS84. The [topic pages](../README.md#manual) explain the members, say which
need each other, and what it means to leave out one that has no default here. Defaults are the Earth's.

\`make reference\` writes this page from the types, by way of the JSON Schema at \`/scene.schema.json\`.`;

/** Descriptions that only repeat what kind of value it is. */
const OBVIOUS = ["A CSS colour.", "Longitude, latitude and perhaps height, on WGS84."];

async function schemaOf(binary) {
  const service = spawn(binary, ["serve", "--listen", "127.0.0.1:0", "--log", "error"], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  try {
    for await (const line of createInterface(service.stdout)) {
      return await (await fetch(new URL("scene.schema.json", line.split(" ").at(-1)))).json();
    }
    throw new Error(`${binary} did not start`);
  } finally {
    service.kill();
  }
}

const { $defs: definitions, ...scene } = await schemaOf(process.argv[2]);

const code = (value) => `\`${typeof value === "string" ? value : JSON.stringify(value)}\``;
const number = (value) => (Math.abs(value) >= 1e6 ? value.toExponential().replace("+", "") : String(value));
const bracketed = (text) => (text.includes(" ") ? `(${text})` : text);
const nameOf = ({ $ref }) => $ref.split("/").at(-1);
const choicesOf = (schema) => schema.oneOf ?? schema.anyOf;
const isTagged = (schema) => choicesOf(schema)?.every((choice) => choice.properties?.type?.const);
/** Other definitions are short enough to stand wherever they are used. */
const hasSection = (schema) => Boolean(schema.properties || isTagged(schema));

function range(least, most) {
  if (least === undefined) return most === undefined ? "" : `up to ${number(most)}`;
  if (most === undefined) return `${number(least)} or more`;
  return least === most ? number(least) : `${number(least)} to ${number(most)}`;
}

function listOf({ prefixItems, items = {}, minItems, maxItems }, within) {
  if (!prefixItems) return `list of ${range(minItems, maxItems)} ${bracketed(valueText(items, within))}`;
  if (prefixItems[0].maximum === 360 && prefixItems[1].maximum === 90) return "place";
  const parts = prefixItems.map((item, index) => `${index >= minItems ? "perhaps " : ""}${valueText(item, within)}`);
  return `[${parts.join(", ").replaceAll("number ", "")}]`;
}

/** `within` names the definitions that are being spelt out, since one may hold itself. */
function valueText(schema, within = []) {
  if (schema === true) return "any JSON";
  if (schema.$ref) {
    const name = nameOf(schema);
    if (hasSection(definitions[name])) return `[${name}](#${name.toLowerCase()})`;
    return within.includes(name) ? "the same" : valueText(definitions[name], [...within, name]);
  }
  if ("const" in schema) return code(schema.const);
  if (schema.enum) return schema.enum.map(code).join(", ");
  const choices = choicesOf(schema) ?? [schema.type].flat().map((type) => ({ ...schema, type }));
  if (choicesOf(schema) || choices.length > 1) {
    const texts = choices.filter(({ type }) => type !== "null").map((choice) => valueText(choice, within));
    return texts.join(texts.every((text) => text.startsWith("`")) ? ", " : " or ");
  }
  if (schema.type === "array") return listOf(schema, within);
  if (schema.properties) return `{${Object.keys(schema.properties).map(code).join(", ")}}`;
  if (schema.additionalProperties) return `map of ${bracketed(valueText(schema.additionalProperties, within))}`;
  if (schema.type === "string") {
    if (schema.format === "date-time") return "time";
    return schema.examples?.[0].startsWith("#") ? "colour" : "string";
  }
  return `${schema.type ?? "any JSON"} ${range(schema.minimum, schema.maximum)}`.trim();
}

function meaningOf(schema) {
  const inner = [schema, ...(choicesOf(schema) ?? [])].find(({ $ref }) => $ref);
  const definition = inner && definitions[nameOf(inner)];
  const text = schema.description ?? (definition && !hasSection(definition) ? definition.description : "");
  return OBVIOUS.includes(text) ? "" : (text ?? "");
}

function cellsOf(schema) {
  const usual = schema.default ?? "";
  const isEmpty = ["", "[]", "{}"].includes(typeof usual === "string" ? usual : JSON.stringify(usual));
  return [valueText(schema), isEmpty ? "" : code(usual), meaningOf(schema)];
}

function table(heads, rows) {
  const line = (cells) => `| ${cells.map((cell) => cell.replace(/\s+/g, " ").replaceAll("|", "\\|")).join(" | ")} |`;
  return [heads, heads.map(() => "---"), ...rows].map(line).join("\n").replaceAll("  ", " ");
}

const memberName = (name, { required = [] }) => (required.includes(name) ? `**${code(name)}**` : code(name));

function members(schema) {
  const row = ([name, member]) => [memberName(name, schema), ...cellsOf(member)];
  return [table(["Member", "Value", "Default", "Meaning"], Object.entries(schema.properties).map(row))];
}

/** Which members each type takes, and then each member once, unless it differs between types. */
function taggedMembers(variants) {
  const typeOf = (variant) => code(variant.properties.type.const);
  const namesOf = (variant) => Object.keys(variant.properties).filter((name) => name !== "type");
  const names = [...new Set(variants.flatMap(namesOf))].sort();
  const isOptionalIn = (variant, name) => name in variant.properties && !variant.required.includes(name);
  const shared = names.filter((name) => variants.every((variant) => isOptionalIn(variant, name)));
  const typeRow = (variant) => {
    const own = namesOf(variant).filter((name) => !shared.includes(name));
    const list = own.map((name) => memberName(name, variant)).join(", ");
    return [typeOf(variant), [list, variant.description].filter(Boolean).join(". ")];
  };
  const memberRows = (name) => {
    const types = new Map();
    for (const variant of variants.filter(({ properties }) => name in properties)) {
      const key = JSON.stringify(cellsOf(variant.properties[name]));
      types.set(key, [...(types.get(key) ?? []), typeOf(variant)]);
    }
    const whose = (list) => (types.size > 1 ? ` of ${list.join(", ")}` : "");
    return [...types].map(([key, list]) => [code(name) + whose(list), ...JSON.parse(key)]);
  };
  return [
    table(["**`type`**", "Members"], variants.map(typeRow)),
    shared.length > 0 && `Every type also takes ${shared.map(code).join(", ")}.`,
    names.length > 0 && table(["Member", "Value", "Default", "Meaning"], names.flatMap(memberRows)),
  ];
}

const section = ([name, schema]) => [
  `## ${name}`,
  schema.description,
  ...(isTagged(schema) ? taggedMembers(choicesOf(schema)) : members(schema)),
];
const sections = Object.entries(definitions).filter(([, schema]) => hasSection(schema));
sections.sort(([a], [b]) => (a < b ? -1 : 1));
const parts = [INTRODUCTION, ...[["Scene", scene], ...sections].flatMap(section)];
writeFileSync(new URL("../../docs/reference.md", import.meta.url), `${parts.filter(Boolean).join("\n\n")}\n`);
