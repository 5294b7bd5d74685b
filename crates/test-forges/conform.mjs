// Checks a transcript of the fake GitHub, read from standard input, against GitHub's own descriptions.
//
// A request must be whole. An answer or a delivery may leave fields out, but may not invent one or mistype one.

import { readFileSync } from "node:fs";
import { text } from "node:stream/consumers";

const transcript = JSON.parse(await text(process.stdin));
const { default: Ajv } = await import("ajv").catch(() => {
  console.error("GitHub's descriptions are not installed: run `npm ci --prefix crates/test-forges`");
  process.exit(1);
});
const ajv = new Ajv({ strict: false, validateFormats: false, validateSchema: false });
const load = (name) =>
  JSON.parse(readFileSync(new URL(`node_modules/@octokit/${name}/generated/api.github.com.json`, import.meta.url)));
const [api, hooks] = [load("openapi"), load("openapi-webhooks")];

const resolve = (document, node) =>
  node?.$ref ? resolve(document, node.$ref.split("/").slice(1).reduce((at, key) => at[key], document)) : node;
const bodySchema = (document, body) => resolve(document, body)?.content?.["application/json"]?.schema;

/** The part of `schema` that bears on `value`, as plain JSON Schema. */
function narrow(document, schema, value, isWhole) {
  const { properties, items, allOf, oneOf, anyOf, required, nullable, discriminator, ...rest } = resolve(document, schema);
  const each = (schema, value) => narrow(document, schema, value, isWhole);
  if (nullable && value === null) return {};
  const known = Object.entries(properties ?? {}).filter(([name]) => value?.[name] !== undefined);
  return {
    ...rest,
    required: isWhole ? required : undefined,
    properties: Object.fromEntries(known.map(([name, schema]) => [name, each(schema, value[name])])),
    items: items && Array.isArray(value) && value.length ? value.map((item) => each(items, item)) : undefined,
    allOf: allOf?.map((schema) => each(schema, value)),
    anyOf: (oneOf ?? anyOf)?.map((schema) => each(schema, value)),
  };
}

/** Where `value` has a field that none of `schemas` declares. */
function invented(document, schemas, value, path = "") {
  const flatten = (node) => {
    const schema = resolve(document, node);
    return [schema, ...[schema.allOf, schema.oneOf, schema.anyOf].flatMap((list) => list ?? []).flatMap(flatten)];
  };
  if (value === null || typeof value !== "object") return [];
  return Object.entries(value).flatMap(([key, item]) => {
    const declared = schemas.flatMap(flatten).flatMap((it) => (Array.isArray(value) ? it.items : it.properties?.[key]) ?? []);
    return declared.length ? invented(document, declared, item, `${path}/${key}`) : [`${path}/${key} is not declared`];
  });
}

function check(document, schema, value, isWhole) {
  if (!schema) return ["it has no such body"];
  const validate = ajv.compile(JSON.parse(JSON.stringify(narrow(document, schema, value, isWhole))));
  return [...(validate(value) ? [] : [ajv.errorsText(validate.errors)]), ...invented(document, [schema], value)];
}

const routes = Object.entries(api.paths).map(([template, operations]) => ({
  pattern: new RegExp(`^${template.replace("{path}", ".+").replace(/{[^}]+}/g, "[^/]+")}$`),
  variables: template.split("{").length,
  operations,
}));

function exchangeProblems({ method, path, query, request, status, response }) {
  const matches = routes.filter(({ pattern, operations }) => pattern.test(path) && operations[method.toLowerCase()]);
  const operation = matches.sort((a, b) => a.variables - b.variables)[0]?.operations[method.toLowerCase()];
  if (!operation) return ["there is no such operation"];
  const parameters = (operation.parameters ?? []).map((parameter) => resolve(api, parameter).name);
  // The description leaves out most errors.
  const isDescribed = status < 300 && response !== null;
  return [
    ...Object.keys(query).filter((name) => !parameters.includes(name)).map((name) => `it has no parameter ${name}`),
    ...(request === null ? [] : check(api, bodySchema(api, operation.requestBody), request, true)),
    ...(isDescribed ? check(api, bodySchema(api, operation.responses[status]), response, false) : []),
  ];
}

function deliveryProblems({ event, payload }) {
  const name = [event, payload.action].filter(Boolean).join("-").replaceAll("_", "-");
  return check(hooks, bodySchema(hooks, hooks.webhooks[name]?.post.requestBody), payload, false);
}

for (const entry of new Map(transcript.map((entry) => [JSON.stringify(entry), entry])).values()) {
  for (const problem of entry.event ? deliveryProblems(entry) : exchangeProblems(entry)) {
    console.error(`${entry.event ?? `${entry.method} ${entry.path}`}: ${problem}`);
    process.exitCode = 1;
  }
}
