// Where the reader is within a view, and was in those that lead to it: the sort and page, the scroll and the focus.
// The browser would restore a place before the view is drawn, so each entry of the history keeps its own.

let places = {}; // by the address of a view's steps alone
let drawnView = null;

const addressAsLeft = (steps) => places[addressOf(steps)]?.address ?? addressOf(steps);
const controls = () => [...document.querySelectorAll("main :is(a, button, summary, select)")];
const nameOfControl = (node) =>
  `${node.closest("[id]").id} ${node.getAttribute("href") ?? node.dataset.key ?? node.textContent}`;

function keepPlace() {
  if (addressOf(currentSteps()) !== drawnView) return;
  const focus = controls().includes(document.activeElement) && nameOfControl(document.activeElement);
  places[drawnView] = { address: location.hash || "#", scrolledTo: scrollY, focus };
  history.replaceState({ places }, "");
}

/** A view that is entered from above starts afresh. */
function takePlaces(steps) {
  const known = history.state?.places ?? places;
  const views = Array.from({ length: steps.length + 1 }, (_, depth) => addressOf(steps.slice(0, depth)));
  places = Object.fromEntries(views.filter((view) => known[view]).map((view) => [view, known[view]]));
  drawnView = views.at(-1);
  if (places[drawnView]?.address !== (location.hash || "#")) delete places[drawnView];
}

function restorePlace({ movesFocus }) {
  const [place, wanted] = [places[drawnView], document.querySelector(".wanted")];
  if (place) scrollTo(0, place.scrolledTo);
  else if (wanted) wanted.scrollIntoView({ block: "center" });
  else scrollTo(0, 0);
  const before = place?.focus && controls().find((node) => nameOfControl(node) === place.focus);
  const focused = before || wanted?.querySelector("summary") || document.querySelector("h1");
  if (movesFocus) focused.focus({ preventScroll: true });
  keepPlace();
}

/** Their own addresses would replace the view's, so they only move the focus. */
function skipLinks() {
  const skipTo = (target, text) => {
    const onclick = (event) => {
      event.preventDefault();
      target.focus();
    };
    return element("a", { href: "#", onclick }, text);
  };
  const cards = Array.from(document.querySelectorAll("h2"), (heading) => skipTo(heading, heading.textContent));
  return [skipTo(document.querySelector("h1"), "Skip to the content"), skipTo(searchBox, "Search"), ...cards];
}

history.scrollRestoration = "manual";
addEventListener("click", keepPlace, { capture: true });
addEventListener("scrollend", keepPlace);
addEventListener("keyup", ({ key }) => key === "Tab" && keepPlace());
