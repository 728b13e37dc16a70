// Swagger UI invents a value for every optional field, and sends it. Here they start empty.

/** @param {any} field */
function blank(field) {
  const { anyOf = [], ...rest } = field;
  const plain = { ...anyOf[0], ...rest };
  for (const part of [plain, plain.items ?? {}]) {
    if (part.contentMediaType) part.format = "binary";
  }
  if (plain.format === "binary") return plain;
  return { ...plain, examples: [plain.default ?? ""], example: plain.default ?? "" };
}

/** @param {{body?: unknown}} request */
function withoutBlanks(request) {
  if (request.body instanceof FormData) {
    const filled = new FormData();
    for (const [name, value] of request.body) if (value !== "") filled.append(name, value);
    request.body = filled;
  }
  return request;
}

const spec = await (await fetch("openapi.json")).json();
for (const { post } of Object.values(spec.paths)) {
  const form = post?.requestBody?.content["multipart/form-data"];
  if (!form) continue;
  const schema = spec.components.schemas[form.schema.$ref.split("/").pop()];
  const fields = Object.entries({ audio: {}, ...schema.properties }); // the file goes first
  schema.properties = Object.fromEntries(fields.map(([name, field]) => [name, blank(field)]));
  form.encoding = { candidates: { style: "form", explode: true } };
}
SwaggerUIBundle({
  spec,
  dom_id: "#reference",
  deepLinking: true,
  validatorUrl: null,
  requestInterceptor: withoutBlanks,
});

export {};
