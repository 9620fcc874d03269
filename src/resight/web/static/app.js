// The server draws every page. This only sends actions, and swaps in the page that comes back.
const one = (selector, within = document) => within.querySelector(selector);
const rows = () => [...document.querySelectorAll(".result")];
const asJson = (value) => ({ method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(value) });

let photo = null; // an uploaded query lives only in this tab
let asked = new URLSearchParams(location.search);
asked.delete("token");
history.replaceState(null, "", location.pathname + (asked.size ? `?${asked}` : "") + location.hash);

async function call(path, options) {
  const response = await fetch(path, options);
  if (response.ok) return response;
  const isJson = response.headers.get("Content-Type") === "application/json";
  throw new Error(isJson ? (await response.json()).detail : await response.text());
}

async function show(path, options) {
  const text = await (await fetch(path, options)).text();
  const page = new DOMParser().parseFromString(text, "text/html");
  if (!one("main", page)) throw new Error(text);
  one("main").replaceWith(one("main", page));
  document.title = page.title;
}

function refresh() {
  if (photo) return show(`/photo?${asked}`, { method: "POST", body: photo });
  history.replaceState(null, "", `?${asked}`);
  return show(location.href);
}

async function decide({ query, id }, same) {
  await (await call("/api/reviews", asJson({ query: Number(query), candidate: Number(id), same }))).json();
  await refresh();
  one('[data-do="confirm"]')?.closest(".result").focus();
}

const actions = {
  confirm: (data) => decide(data, true),
  reject: (data) => decide(data, false),
  async undo({ id }) {
    const { candidate } = await (await call(`/api/reviews/${id}`, { method: "DELETE" })).json();
    await refresh();
    one(`#t${candidate}`)?.focus();
  },
  refine({ name, value }) {
    asked.set(name, value);
    return refresh();
  },
  regroup: () => call("/api/people").then(refresh),
  askToErase: ({ ids }) => show("/erase", asJson(JSON.parse(ids))),
  erase: ({ ids }) => show("/erased", asJson(JSON.parse(ids))),
  async play({ id }) {
    const [video, note, crops] = ["video", "p", "img"].map((tag) => one(`#player ${tag}`));
    crops.src = `/api/tracklets/${id}/film.jpg`;
    [video.hidden, crops.hidden, note.textContent] = [true, false, "Opening the video…"];
    one("#player").showModal();
    try {
      video.src = URL.createObjectURL(await (await call(`/api/tracklets/${id}/clip.mp4`)).blob());
      [video.hidden, crops.hidden, note.textContent] = [false, true, ""];
    } catch (error) {
      note.textContent = error.message;
    }
  },
};

// One action at a time, so that a quick second key press cannot land on a row that is about to move.
async function act(action) {
  if (document.body.classList.contains("busy")) return;
  document.body.classList.add("busy");
  one("#toast").hidden = true;
  try {
    await action();
  } catch (error) {
    one("#toast").textContent = error instanceof TypeError ? "The app does not answer. Is 'resight serve' still running?" : error.message;
    one("#toast").hidden = false;
  }
  document.body.classList.remove("busy");
}

function searchWith(file) {
  if (!file) return;
  [photo, asked] = [file, new URLSearchParams()];
  act(refresh);
}

one("#photo").addEventListener("change", ({ target }) => {
  searchWith(target.files[0]);
  target.value = "";
});
one("#player").addEventListener("close", () => URL.revokeObjectURL(one("#player video").src));
addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", (event) => {
  event.preventDefault();
  searchWith(event.dataTransfer.files[0]);
});
addEventListener("click", ({ target }) => {
  const data = target.closest("[data-do]")?.dataset;
  if (data) act(() => actions[data.do](data));
});
addEventListener("submit", (event) => {
  if (!event.target.matches(".filters")) return;
  event.preventDefault();
  asked.delete("offset");
  for (const [name, value] of new FormData(event.target)) asked.set(name, value);
  act(refresh);
});
addEventListener("keydown", (event) => {
  if (event.target.matches("input, select") || one("#player").open || event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  const row = document.activeElement.closest(".result");
  const step = { arrowdown: 1, j: 1, arrowup: -1, k: -1 }[key];
  if (step && rows().length) {
    event.preventDefault();
    rows()[Math.max(rows().indexOf(row) + step, 0)]?.focus();
  }
  const action = { y: "confirm", n: "reject", v: "play", u: "undo" }[key];
  const scope = action === "undo" ? document : row;
  if (action && scope && !event.repeat) one(`[data-do="${action}"]`, scope)?.click();
});
