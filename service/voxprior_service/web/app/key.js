// The API key, which decides whose work the page shows.
import { forgetErrors } from "./actions.js";
import { forgetResources } from "./resources.js";
import { change, state } from "./state.js";

/**
 * Nothing that was seen, typed or refused under one key carries over to the next.
 * @param {string | null} key
 */
export function useKey(key) {
  if (key) sessionStorage.setItem("apiKey", key);
  else sessionStorage.removeItem("apiKey");
  forgetResources();
  forgetErrors();
  state.drafts.clear();
  change(state, { key, locked: false });
}
