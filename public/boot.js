// Starts the islands. Leptos would do this from an inline script, which the content security policy forbids.
const islands = await import("./islands.js");

// A binary that was built without the WebAssembly target serves an empty module.
if (islands.default) {
  await islands.default({ module_or_path: new URL("islands_bg.wasm", import.meta.url) });
  islands.hydrate();
  for (const island of document.querySelectorAll("leptos-island")) {
    islands[island.dataset.component](island);
  }
}
