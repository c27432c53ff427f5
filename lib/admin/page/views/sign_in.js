import { h } from "../dom.js";
import { keepToken } from "../token.js";

/**
 * @param {HTMLElement} root
 * @param {boolean} wasRefused
 * @param {() => void} done
 */
export function signIn(root, wasRefused, done) {
  const input = h("input", { type: "password", required: true, autocomplete: "off" });
  const onsubmit = (/** @type {SubmitEvent} */ event) => {
    event.preventDefault();
    keepToken(input.value.replace(/^.*#token=/, "").trim());
    done();
  };
  root.append(
    h(
      "form",
      { class: "card sign-in", onsubmit },
      h("h1", {}, "This dashboard needs its token"),
      h(
        "p",
        {},
        "Open the address that ",
        h("code", {}, "stela serve"),
        " printed, or paste the token here.",
      ),
      wasRefused &&
        h("p", { class: "error" }, "That token was refused. A random one changes at each start."),
      h("label", {}, "Token", input),
      h("button", { class: "primary" }, "Open"),
    ),
  );
  input.focus();
}
