// Tells the server which tab this is. See identity.py.

export default function ({ setStateValue }) {
  setStateValue("tab", (window.milvizTab ??= tab()));
}

function random() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

// The id is stored only between two loads, so a duplicated tab does not inherit it.
function tab() {
  let id = random();
  try {
    id = sessionStorage.getItem("milviz-tab")?.match(/^[0-9a-f]{32}$/)?.[0] ?? id;
    sessionStorage.removeItem("milviz-tab");
    addEventListener("pagehide", () => sessionStorage.setItem("milviz-tab", id));
    addEventListener("pageshow", () => sessionStorage.removeItem("milviz-tab"));
  } catch {} // storage is blocked
  return id;
}
