// Starts the islands. The content security policy forbids doing so from an inline script.
const islands = await import("./islands.js");

// A binary that was built without the WebAssembly target serves an empty module.
if (islands.default) {
  await islands.default({ module_or_path: new URL("islands_bg.wasm", import.meta.url) });
  islands.hydrate();
}
