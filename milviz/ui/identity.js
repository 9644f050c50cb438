// Tells the server which browser and which tab this is. See identity.py.

export default function ({ setStateValue }) {
  setStateValue("who", (window.milvizWho ??= [browser(), tab()]));
}

function random() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

// A cookie, unlike local storage, also holds when the explorer restarts on another port.
function browser() {
  const secret = document.cookie.match(/(?:^|; )milviz=([0-9a-f]{32})(?:;|$)/)?.[1] ?? random();
  const secure = location.protocol === "https:" ? "; Secure" : "";
  document.cookie = `milviz=${secret}; Path=/; Max-Age=34560000; SameSite=Strict${secure}`;
  return secret;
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
