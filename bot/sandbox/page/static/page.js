// The server draws everything. This file says where the person is, and sends what they do.

import { patch } from "./patch.js";

const RECONNECT_MS = 1000;
const TOAST_MS = 6000;
const NEAR_END_PX = 40;

const $ = (selector) => document.querySelector(selector);
const token = document.body.dataset.token;
const at = { person: sessionStorage.person ?? "", place: "", thread: "" };
let socket, shown = {}, sought = "", toastTimer;
let isNewStep = false; // The person chose the next place, so Back should return to the present one.

function go(change, { asNewStep = false } = {}) {
  isNewStep = asNewStep;
  Object.assign(at, change);
  if (socket) {
    socket.onmessage = socket.onclose = null;
    socket.close();
  }
  socket = new WebSocket(`ws://${location.host}/live?${new URLSearchParams({ token, ...at })}`);
  socket.onmessage = (event) => draw(JSON.parse(event.data));
  socket.onclose = () => {
    toast("The sandbox is not answering. If you restarted it, reload this page.");
    setTimeout(go, RECONNECT_MS);
  };
  if (change && at.place === "home") send("home");
}

// Opens the channel, thread and message that a permalink names.
function follow(url, how) {
  const [, place = "", seconds, fraction] = url.pathname.match(/^\/archives\/(\w+)(?:\/p(\d+)(\d{6}))?/) ?? [];
  sought = seconds ? `${seconds}.${fraction}` : "";
  go({ place, thread: url.searchParams.get("thread_ts") ?? sought }, how);
}

function draw({ regions, ...where }) {
  Object.assign(at, where);
  sessionStorage.person = at.person;
  document.body.classList.toggle("at-home", at.place === "home");
  document.body.classList.remove("waiting");
  $("#thread").hidden = !at.thread;
  if (at.place !== shown.place || at.thread !== shown.thread) {
    const address = `/archives/${at.place}${at.thread && `/p${at.thread.replace(".", "")}`}`;
    history[isNewStep ? "pushState" : "replaceState"](null, "", address);
  }
  isNewStep = false;

  const moved = { messages: at.place !== shown.place, replies: at.thread !== shown.thread };
  for (const [id, pieces] of Object.entries(regions)) {
    const region = document.getElementById(id);
    const { scrollTop, scrollHeight, clientHeight, childElementCount } = region;
    const added = patch(region, pieces);
    const wasAtEnd = scrollHeight - scrollTop - clientHeight < NEAR_END_PX;
    if (id === "replies" && moved.replies) region.scrollTop = 0;
    else if (moved[id]) region.scrollTop = region.scrollHeight;
    else if (id in moved && wasAtEnd) keepUp(region, region.children[childElementCount]);
    added.find((node) => node.matches(".error"))?.scrollIntoView({ block: "nearest" });
  }
  shown = where;

  if (regions["modal-title"].length) $("#modal").showModal();
  else $("#modal").close();

  const found = sought && $(`#replies [data-message="${sought}"]`);
  sought = "";
  if (!found) return;
  found.scrollIntoView();
  found.animate({ backgroundColor: ["#f2b66055", "transparent"] }, 2000);
}

// Follows new messages, but stops at the start of a long one, where reading begins.
function keepUp(region, firstNew) {
  if (firstNew?.offsetHeight > region.clientHeight) firstNew.scrollIntoView();
  else region.scrollTop = region.scrollHeight;
}

async function send(action, values = {}, form = undefined) {
  const body = new FormData(form);
  for (const [name, value] of Object.entries({ place: at.place, ...values })) body.append(name, value ?? "");
  const query = new URLSearchParams({ token, person: at.person });
  const response = await fetch(`/do/${action}?${query}`, { method: "POST", body }).catch(() => null);
  if (!response?.ok) toast(response ? await response.text() : "The sandbox is not answering.");
  return response?.ok;
}

// Sends an action on a control, with the message that holds it and the fields around it.
function act(action, control, node) {
  const message = node.closest("[data-message]");
  const form = node.closest("form") ?? document.createElement("form");
  if (message) form.append(...[...message.querySelectorAll(".control")].map(cloneWithValues));
  return send(action, { control, message: message?.dataset.message }, form);
}

function cloneWithValues(control) {
  const copy = control.cloneNode(true);
  // A copy keeps what was typed or ticked, but not what was chosen from a menu.
  copy.querySelectorAll("select").forEach((menu) => (menu.value = control.querySelector("select").value));
  return copy;
}

function toast(text) {
  $("#toast").textContent = text;
  $("#toast").showPopover();
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => $("#toast").hidePopover(), TOAST_MS);
}

function confirmed({ title, text, confirm, deny, style }) {
  const dialog = $("#confirm");
  const parts = { h2: title, p: text, "[value=deny]": deny, "[value=confirm]": confirm };
  for (const [selector, words] of Object.entries(parts)) dialog.querySelector(selector).textContent = words;
  dialog.querySelector("[value=confirm]").className = style;
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => (dialog.onclose = () => resolve(dialog.returnValue === "confirm")));
}

async function press(button) {
  const { do: action, control, confirm } = button.dataset;
  if (confirm && !(await confirmed(JSON.parse(confirm)))) return;
  button.disabled = true;
  await act(action, control, button);
  button.disabled = false;
}

async function post(composer) {
  const box = composer.querySelector("textarea");
  const text = box.value;
  if (!text.trim()) return;
  box.value = "";
  composer.parentElement.querySelector(".scroll").lastElementChild?.scrollIntoView(false);
  const sent = await send("send", { text, thread: composer.id === "thread-box" ? at.thread : "" });
  if (!sent) box.value = text + box.value;
  else if (text.startsWith("/")) $("#suggestion").className = sessionStorage[token] = "used";
}

function insert(button) {
  const box = button.form.querySelector("textarea");
  box.value = button.dataset.insert + (button.id === "suggestion" ? "" : box.value);
  box.focus();
}

const isPermalink = (link) =>
  link.port === location.port && ["127.0.0.1", "localhost"].includes(link.hostname) && link.pathname.startsWith("/archives/");

addEventListener("click", (event) => {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.firstChild.contains(event.target)) menu.open = false;
  }
  const link = event.target.closest("a");
  if (link && isPermalink(link)) {
    event.preventDefault();
    return follow(new URL(link.href), { asNewStep: true });
  }
  const button = event.target.closest("button");
  const data = button?.dataset ?? {};
  if ("do" in data) press(button);
  else if ("insert" in data) insert(button);
  else if ("person" in data) go({ person: data.person });
  else if ("place" in data) go({ place: data.place, thread: "" }, { asNewStep: true });
  else if ("thread" in data) go({ thread: data.thread }, { asNewStep: true });
});

addEventListener("popstate", () => follow(new URL(location)));

addEventListener("submit", (event) => {
  if (event.target.method === "dialog") return;
  event.preventDefault();
  if (event.target.matches(".composer")) post(event.target);
});

addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
  const control = event.target.closest("[data-enter]");
  if (event.target.matches(".composer textarea")) post(event.target.form);
  else if (control && event.target.matches("[type=text], textarea")) act("enter", control.dataset.enter, control);
  else return;
  event.preventDefault();
});

addEventListener("change", ({ target }) => {
  const control = target.closest("[data-enter]");
  if (control && !target.matches("[type=text], textarea")) act("enter", control.dataset.enter, control);
});

$("#modal").addEventListener("cancel", (event) => {
  // Dismissing a file chooser also fires this event, from the field.
  if (event.target !== event.currentTarget) return;
  event.preventDefault();
  send("close");
});

$("#suggestion").className = sessionStorage[token] ?? "";
follow(new URL(location));
