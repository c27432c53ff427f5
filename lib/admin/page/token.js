// The token lasts as long as its tab. A new tab asks the open ones, so that links can be opened.

const KEY = "token";
const tabs = new BroadcastChannel("stela");

export const token = () => sessionStorage.getItem(KEY) ?? "";

/** @param {string} value */
export const keepToken = (value) => sessionStorage.setItem(KEY, value);

export const forgetToken = () => sessionStorage.removeItem(KEY);

/** Moves a token out of the address, where it would be bookmarked and shared. */
export function takeTokenFromAddress() {
  const prefix = "#token=";
  if (!location.hash.startsWith(prefix)) return;
  keepToken(location.hash.slice(prefix.length));
  history.replaceState(null, "", "#/");
}

/** @param {() => void} onToken Called if another tab has one. */
export function shareToken(onToken) {
  tabs.onmessage = ({ data }) => {
    if (data === "" && token()) {
      tabs.postMessage(token());
    } else if (data && !token()) {
      keepToken(data);
      onToken();
    }
  };
  if (!token()) tabs.postMessage("");
}
