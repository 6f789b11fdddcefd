// Which view the reader is in, kept in the address so that Back and reloading work: #skill=review&sessions.page=2

const isViewState = (key) => key === "open" || key === "call" || /^\w+\.(sort|page)$/.test(key);
const address = () => new URLSearchParams(location.hash.slice(1));

const currentSteps = () => [...address()].filter(([key, name]) => !isViewState(key) && (key !== "search" || name));
const addressOf = (steps) => `#${new URLSearchParams(steps)}`;
const addressBelow = (field, name) => addressOf([...currentSteps(), [field, name]]);

/** A list of calls within a session leads back to that session, and not to it once more. */
function addressOfCall(row) {
  const [steps, call] = [currentSteps(), ownerOf(row)];
  const within = steps.findIndex(([field]) => field === "session");
  const session = stepTo("session", columns.session[call]);
  return addressOf([...(within < 0 ? steps : steps.slice(0, within)), session, ["call", keyOfCall(call)]]);
}

/** A call's id is enough for an address. Where it names no single call, it is searched for. */
function completeAddress() {
  const [id, steps] = [address().get("call"), currentSteps()];
  if (!id || sessionAt(steps) !== undefined) return;
  const calls = callsCalled(id, [...new Set(callsAt(steps).map(ownerOf))]);
  history.replaceState(null, "", calls.length === 1 ? addressOfCall(calls[0]) : addressBelow("search", id));
}

/** Sorting, paging and opening change the address, but add nothing for Back to go through. */
function remember(key, ...values) {
  const next = address();
  next.delete(key);
  for (const value of values) next.append(key, value);
  history.replaceState(history.state, "", `#${next}`);
  keepPlace();
}

function trail(steps) {
  const names = ["Overview", ...steps.map(stepName)];
  return names.map((name, depth) =>
    depth < steps.length
      ? link(addressAsLeft(steps.slice(0, depth)), depth ? name : `← ${name}`)
      : element("span", { ariaCurrent: "page" }, name),
  );
}
